"""Makes what the layers below have recorded durable, before the client can act on the answer."""

from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.call import call_of
from nymgate_middleware.records import Records


class Saving:
    """A layer asks for this by setting `call.unsaved`, so that one write serves them all."""

    def __init__(self, app: ASGIApp, records: Records) -> None:
        self.app = app
        self.records = records

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)

        async def save_then_send(message: Message) -> None:
            call.unsaved = False
            await self.records.flush()
            await send(message)

        # No coroutine, since each event of a stream passes here.
        def pass_on(message: Message) -> Awaitable[None]:
            return save_then_send(message) if call.unsaved else send(message)

        await self.app(scope, receive, pass_on)
