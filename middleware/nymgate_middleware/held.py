"""An answer kept back from the client, for a layer that may ask for a better one."""

from dataclasses import dataclass

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.answer import send_stream, send_whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.own_calls import Reply, reply_of
from nymgate_middleware.sse import EventParser, parse_answer
from nymgate_middleware.wire.turns import Said, read_answer, read_stream


@dataclass(slots=True)
class Held:
    """The reply to the client's own call, or to one made in its place."""

    reply: Reply

    @property
    def streamed(self) -> bool:
        return self.reply.status == 200 and bool(self.reply.call.body.get("stream"))

    def choices(self) -> list[Said]:
        """Empty if the provider refused the request."""
        route = self.reply.call.route
        if self.reply.status != 200 or route is None:
            return []
        if self.streamed:
            return read_stream(EventParser().feed(self.reply.body), route.api)
        return read_answer(parse_answer(self.reply.body) or {}, route.api)

    async def release(self, call: Call, send: Send) -> None:
        """Send it as the answer to `call`, under the headers that say who served it."""
        call.response_headers |= self.reply.call.response_headers
        call.candidate = self.reply.call.candidate
        if self.streamed:
            await send_stream(send, self.reply.body)
        else:
            await send_whole(send, self.reply.status, self.reply.body)


async def hold(app: ASGIApp, scope: Scope, receive: Receive) -> Held:
    try:
        return Held(await reply_of(app, scope, receive))
    finally:
        # For the layers below, the answer had begun. For the client it has not.
        call_of(scope).status = None
