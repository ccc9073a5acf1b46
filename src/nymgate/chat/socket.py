"""`/ws`: real-time chat, in JSON frames that are named by their `type`."""

import asyncio
import contextlib
import secrets
from typing import Annotated

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.websockets import WebSocket, WebSocketDisconnect

from nymgate.chat.chat import Conversation
from nymgate.chat.completion import ChatError
from nymgate.services import Services
from nymgate_middleware.auth import authenticate, offered_keys
from nymgate_middleware.call import new_request_id
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.memory.owner import checked_name
from nymgate_middleware.sse import parse_object
from nymgate_middleware.wire.shape import Json

# A browser can set no header, so it offers the subprotocols `nymgate` and its key.
_SUBPROTOCOL = "nymgate"
_MAX_WAITING = 16
_KEY_CHECK_SECONDS = 0.5
_POLICY_VIOLATION = 1008


class _Message(msgspec.Struct, tag="message"):
    text: Annotated[str, msgspec.Meta(min_length=1)]
    id: Annotated[str, msgspec.Meta(max_length=128)] | int | None = None
    model: str | None = None


class _Ping(msgspec.Struct, tag="ping"):
    pass


class _Pong(msgspec.Struct, tag="pong"):
    pass


class _History(msgspec.Struct, tag="history"):
    pass


_frame = msgspec.json.Decoder(_Message | _Ping | _Pong | _History)


async def _without_handshake(request: Request) -> Response:
    raise GatewayError(
        "invalid_request",
        "/ws is a WebSocket. Open it with a WebSocket client, and let any proxy on the way pass "
        "the Upgrade and Connection headers.",
    )


ROUTES = [Route("/ws", _without_handshake, methods=["GET", "POST"])]


async def chat_socket(socket: WebSocket) -> None:
    services: Services = socket.app
    request_id = new_request_id()
    labels = [(name, request_id.encode()) for name in (b"x-nymgate-request-id", b"x-request-id")]
    try:
        services.open_requests.check_open()
        conversation = await _conversation(socket, services)
    except GatewayError as error:
        denial = JSONResponse({"error": error.describe(request_id)}, error.status)
        denial.raw_headers += labels + error.headers()
        await socket.send_denial_response(denial)
        return
    offered = _SUBPROTOCOL in socket.scope["subprotocols"]
    await socket.accept(_SUBPROTOCOL if offered else None, labels)
    await _Connection(socket, services, conversation, request_id).run()


async def _conversation(socket: WebSocket, services: Services) -> Conversation:
    headers = dict(socket.scope["headers"])
    keys = [*offered_keys(headers)]
    keys += [name.encode() for name in socket.scope["subprotocols"] if name != _SUBPROTOCOL]
    key, identity = await authenticate(services.directory, keys, ("data",))

    def named(name: str) -> str | None:
        header = headers.get(b"x-nymgate-" + name.encode(), b"").decode(errors="replace")
        value = header or socket.query_params.get(name)
        return checked_name(value, name) if value else None

    session = named("session") or secrets.token_hex(16)
    return Conversation(identity, key, named("user"), session, reflect=named("reflect"))


def _id_in(raw: bytes) -> object:
    """That of a frame with a wrong field, whose sender waits for an answer under it."""
    named = (parse_object(raw) or {}).get("id")
    return named if isinstance(named, str | int) else None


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
            raw = received.get("bytes") or (received.get("text") or "").encode()
            try:
                frame = _frame.decode(raw)
            except (ValueError, RecursionError) as error:
                refusal = GatewayError("invalid_request", f"This is no frame: {error}.")
                await self._refuse(refusal, _id_in(raw))
                continue
            if isinstance(frame, _Pong):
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

        chat, model = self._services.chat, message.model or "answer"
        with self._services.open_requests.counted():
            text = await chat.reply(self._conversation, message.text, model, pass_on)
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
