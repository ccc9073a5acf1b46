"""Reads the body within its limits, parses it once, and stops the work if the caller hangs up."""

import asyncio
from typing import Any

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.alarms import alarms_after
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.end_user import end_user
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.validation import validated

MAX_BODY_BYTES = 32 * 2**20
MAX_NESTING = 128
# Counting brackets settles the nesting of a small body. A large one has too many anyway.
_COUNTED_BYTES = 16 * 1024
# Watching takes a task, which a quick call never needs.
_WATCH_AFTER_SECONDS = 0.1


class Intake:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        call = call_of(scope)
        if call.route is None and call.identity is None:
            await self.app(scope, receive, send)
            return

        raw = await _read(call, receive)
        if raw is None:
            call.abandoned = True
            return
        _parse(call, raw)
        if call.route is None:
            await self.app(scope, receive, send)
            return

        call.user = end_user(call)
        caller = _Caller(call, receive)
        try:
            await self.app(scope, caller.receive, send)
        except asyncio.CancelledError:
            if not call.abandoned or caller.task.uncancel():
                raise
        finally:
            caller.forget()


class _Caller:
    """Stands in for the client: gives the body as the layers left it, and cancels on a hang-up."""

    def __init__(self, call: Call, receive: Receive) -> None:
        task = asyncio.current_task()
        assert task is not None
        self.task = task
        self._watch: asyncio.Task[None] | None = None
        self._alarms = alarms_after(_WATCH_AFTER_SECONDS)
        self._alarms.set(self._start_watching)
        self._call = call
        self._receive = receive
        self._delivered = False

    async def receive(self) -> Message:
        if self._delivered:
            await asyncio.Event().wait()
        self._delivered = True
        return {"type": "http.request", "body": self._call.payload()}

    def forget(self) -> None:
        self._alarms.clear(self._start_watching)
        if self._watch:
            self._watch.cancel()
            # A cancelled task keeps its frame, and that cycle would keep the body and its values.
            self._watch = None

    def _start_watching(self) -> None:
        self._watch = asyncio.create_task(self._cancel_on_hang_up())

    async def _cancel_on_hang_up(self) -> None:
        await self._receive()
        # Servers also report a disconnect once the response is complete.
        if not self._call.finished:
            self._call.abandoned = True
            self.task.cancel()


async def _read(call: Call, receive: Receive) -> bytes | None:
    if call.headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise GatewayError(
            "invalid_request", "Compressed bodies are not accepted. Turn request compression off."
        )
    _check_size(int(call.headers.get(b"content-length", 0)))
    chunks = []
    while (message := await receive())["type"] == "http.request":
        chunks.append(message.get("body", b""))
        call.size += len(chunks[-1])
        _check_size(call.size)
        if not message.get("more_body"):
            return b"".join(chunks)
    return None


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise GatewayError(
            "request_too_large", f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send less at once."
        )


def _parse(call: Call, raw: bytes) -> None:
    if call.resource is not None:
        # These routes take no body, so none may travel on.
        call.raw = b""
        return
    is_upload = call.headers.get(b"content-type", b"").startswith(b"multipart/")
    if call.route is None and (not raw or is_upload):
        # That an upload's route does not exist says more than that its body is not JSON.
        return
    try:
        body = msgspec.json.decode(raw.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise GatewayError("invalid_request", f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise GatewayError("invalid_request", "The body must be a JSON object.")
    if (
        len(raw) > _COUNTED_BYTES or raw.count(b"{") + raw.count(b"[") > MAX_NESTING
    ) and _nests_too_deep(body):
        raise _too_deep()
    if call.route:
        validated(body, call.route.api.required)
    call.body, call.raw, call.unvetted = body, raw, True


def _nests_too_deep(body: dict[str, Any]) -> bool:
    level: list[Any] = [body]
    for _ in range(MAX_NESTING):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def _too_deep() -> GatewayError:
    return GatewayError("invalid_request", f"The body's nesting is over {MAX_NESTING} levels deep.")
