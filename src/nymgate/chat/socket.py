"""`/ws`: real-time chat, in JSON frames that are named by their `type`."""

import asyncio
import contextlib
import re
import secrets
from typing import Annotated

import msgspec
from starlette.responses import JSONResponse
from starlette.websockets import WebSocket, WebSocketDisconnect

from nymgate.chat.chat import Conversation
from nymgate.chat.completion import ChatError
from nymgate.services import Services
from nymgate_middleware.auth import authenticate, offered_keys
from nymgate_middleware.call import new_request_id
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.wire.shape import Json

# A browser can set no header, so it offers the subprotocols `nymgate` and its key.
_SUBPROTOCOL = "nymgate"
_MAX_WAITING = 16
_KEY_CHECK_SECONDS = 0.5
_POLICY_VIOLATION = 1008
_is_name = re.compile(r"[^\x00-\x1f\x7f]{1,128}").fullmatch


class _Message(msgspec.Struct, tag="message"):
    text: Annotated[str, msgspec.Meta(min_length=1)]
    id: Annotated[str, msgspec.Meta(max_length=128)] | int | None = None
    model: str = "answer"


class _Ping(msgspec.Struct, tag="ping"):
    pass


class _History(msgspec.Struct, tag="history"):
    pass


_frame = msgspec.json.Decoder(_Message | _Ping | _History)


async def chat_socket(socket: WebSocket) -> None:
    services: Services = socket.app
    request_id = new_request_id()
    try:
        conversation = await _conversation(socket, services)
    except GatewayError as error:
        body = {"error": error.describe(request_id)}
        await socket.send_denial_response(JSONResponse(body, error.status))
        return
    offered = _SUBPROTOCOL in socket.scope["subprotocols"]
    await socket.accept(_SUBPROTOCOL if offered else None, [(b"x-request-id", request_id.encode())])
    await _Connection(socket, services, conversation, request_id).run()


async def _conversation(socket: WebSocket, services: Services) -> Conversation:
    keys = [*offered_keys(dict(socket.scope["headers"]))]
    keys += [name.encode() for name in socket.scope["subprotocols"] if name != _SUBPROTOCOL]
    key, identity = await authenticate(services.directory, keys, ("data",))

    def named(name: str) -> str | None:
        value = socket.headers.get(f"x-nymgate-{name}") or socket.query_params.get(name)
        if value and not _is_name(value):
            message = f"`{name}` must be one line of at most 128 characters."
            raise GatewayError("invalid_request", message, param=name)
        return value

    return Conversation(identity, key, named("user"), named("session") or secrets.token_hex(16))


class _Connection:
    """Messages are answered one at a time, in order. Pings are answered meanwhile."""

    def __init__(
        self, socket: WebSocket, services: Services, conversation: Conversation, request_id: str
    ) -> None:
        self._socket = socket
        self._services = services
        self._conversation = conversation
        self._request_id = request_id
        self._waiting: asyncio.Queue[_Message | _History] = asyncio.Queue(_MAX_WAITING)

    async def run(self) -> None:
        try:
            await self._send("hello", session_id=self._conversation.session)
            async with asyncio.TaskGroup() as tasks:
                for work in (self._read, self._answer, self._watch_key):
                    tasks.create_task(work())
        except* WebSocketDisconnect:
            pass
        except* GatewayError as refusals:
            refusal = refusals.exceptions[0]
            assert isinstance(refusal, GatewayError)
            with contextlib.suppress(WebSocketDisconnect):
                await self._refuse(refusal)
                await self._socket.close(_POLICY_VIOLATION, refusal.code)

    async def _read(self) -> None:
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            try:
                frame = _frame.decode(received.get("text") or received.get("bytes") or b"")
            except (ValueError, RecursionError) as error:
                await self._refuse(GatewayError("invalid_request", f"This is no frame: {error}."))
                continue
            if isinstance(frame, _Ping):
                await self._send("pong")
            elif self._waiting.full():
                problem = f"{_MAX_WAITING} messages are waiting already. Send it again later."
                await self._refuse(
                    GatewayError("rate_limited", problem), getattr(frame, "id", None)
                )
            else:
                self._waiting.put_nowait(frame)
        raise WebSocketDisconnect

    async def _answer(self) -> None:
        while True:
            frame = await self._waiting.get()
            message_id = getattr(frame, "id", None)
            try:
                if isinstance(frame, _Message):
                    await self._reply(frame)
                else:
                    turns = await self._services.chat.history(self._conversation)
                    await self._send("history", messages=[turn._asdict() for turn in turns])
            except ChatError as error:
                await self._send_error(error.error, message_id)
            except GatewayError as error:
                await self._refuse(error, message_id)

    async def _reply(self, message: _Message) -> None:
        async def pass_on(delta: str) -> None:
            # Inside the stack a hang-up must arrive as cancellation, which `_read` will cause.
            with contextlib.suppress(WebSocketDisconnect):
                await self._send("message_chunk", message_id=message.id, delta=delta)

        chat = self._services.chat
        text = await chat.reply(self._conversation, message.text, message.model, pass_on)
        await self._send("message_done", message_id=message.id, text=text)

    async def _watch_key(self) -> None:
        while True:
            await asyncio.sleep(_KEY_CHECK_SECONDS)
            try:
                await authenticate(self._services.directory, [self._conversation.key], ("data",))
            except GatewayError as error:
                if error.code != "service_unavailable":
                    raise

    async def _refuse(self, error: GatewayError, message_id: object = None) -> None:
        await self._send_error(error.describe(self._request_id), message_id)

    async def _send_error(self, error: Json, message_id: object) -> None:
        await self._send("error", message_id=message_id, error=error)

    async def _send(self, kind: str, **fields: object) -> None:
        try:
            await self._socket.send_text(msgspec.json.encode({"type": kind, **fields}).decode())
        except RuntimeError:  # Starlette's way of saying that it has seen the socket close
            raise WebSocketDisconnect from None
