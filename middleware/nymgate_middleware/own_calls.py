"""Model calls that the product makes itself. They take the same road as a client's."""

import msgspec
from starlette.types import ASGIApp, Message

from nymgate_middleware.call import SCOPE_KEY, Call, new_request_id
from nymgate_middleware.reply import Reply, reply_of
from nymgate_middleware.wire.routes import MAIN_ROUTES
from nymgate_middleware.wire.shape import Json


class OwnCalls:
    # The stack from `resolve` down. It is set once the stack is built.
    entry: ASGIApp

    async def post(self, parent: Call, api: str, body: Json) -> Reply:
        """Call as `parent`'s key and end user, under an id of its own. `body` is left as it is.

        A provider's own 4xx is a reply. Any other refusal raises GatewayError.
        """
        raw = msgspec.json.encode(body)
        route = MAIN_ROUTES[api]
        same_api = parent.route is not None and parent.route.api is route.api
        headers = {
            name: value
            for name, value in parent.headers.items()
            if name == b"x-client-request-id" or (same_api and name.startswith(b"anthropic-"))
        }
        call = Call(
            new_request_id(),
            headers,
            route,
            identity=parent.identity,
            user=parent.user,
            parent=parent.id,
            body=msgspec.json.decode(raw),
            raw=raw,
            size=len(raw),
            carried=parent.carried,
        )

        async def receive() -> Message:
            return {"type": "http.request", "body": call.payload()}

        scope = {"type": "http", "method": route.method, "path": route.path, "query_string": b""}
        return await reply_of(self.entry, {**scope, SCOPE_KEY: call}, receive)
