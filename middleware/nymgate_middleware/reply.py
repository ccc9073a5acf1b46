"""An answer kept whole, for a layer that reads it or may ask for a better one."""

from dataclasses import dataclass

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.answer import send_stream, send_whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.sse import EventParser, parse_answer
from nymgate_middleware.wire.turns import Said, read_answer, read_stream


@dataclass(slots=True)
class Reply:
    """To the client's own call, or to one that the product made."""

    call: Call
    status: int
    # Restored, and for a stream its events as they would have been sent.
    body: bytes

    @property
    def streamed(self) -> bool:
        return self.status == 200 and bool(self.call.body.get("stream"))

    def choices(self) -> list[Said]:
        """Empty if the provider refused the request."""
        route = self.call.route
        if self.status != 200 or route is None:
            return []
        if self.streamed:
            return read_stream(EventParser().feed(self.body), route.api)
        return read_answer(parse_answer(self.body) or {}, route.api)

    async def release(self, call: Call, send: Send) -> None:
        """Send it as the answer to `call`, under the headers that say who served it."""
        call.response_headers |= self.call.response_headers
        call.candidate = self.call.candidate
        if self.streamed:
            await send_stream(send, self.body)
        else:
            await send_whole(send, self.status, self.body)


async def reply_of(app: ASGIApp, scope: Scope, receive: Receive) -> Reply:
    call = call_of(scope)
    chunks: list[bytes] = []

    async def keep(message: Message) -> None:
        if message["type"] == "http.response.start":
            call.status = message["status"]
        chunks.append(message.get("body", b""))

    await app(scope, receive, keep)
    return Reply(call, call.status or 502, b"".join(chunks))


async def hold(app: ASGIApp, scope: Scope, receive: Receive) -> Reply:
    try:
        return await reply_of(app, scope, receive)
    finally:
        # For the layers below, the answer had begun. For the client it has not.
        call_of(scope).status = None
