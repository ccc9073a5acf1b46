"""POST /channels/NAME, where a service's signature stands in for a key."""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.chat.completion import ChatError
from nymgate.handlers import json_response, services_of
from nymgate_middleware.call import call_of
from nymgate_middleware.errors import GatewayError

MAX_MESSAGE_BYTES = 2**20


async def receive(request: Request) -> Response:
    body = await _body(request)
    services, name = services_of(request), request.path_params["name"]
    try:
        return json_response(
            await services.channels.receive(name, request.headers, body, services.open_requests)
        )
    except ChatError as refusal:
        response = json_response({"error": refusal.error}, refusal.status)
        response.headers.update(refusal.headers)
        return response


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_MESSAGE_BYTES:
                raise GatewayError(
                    "request_too_large", "A channel's message may have 1 MiB at most."
                )
    except ClientDisconnect:
        call_of(request.scope).abandoned = True
        raise GatewayError("invalid_request", "The body ended early.") from None
    return bytes(body)


ROUTES = [Route("/channels/{name}", receive, methods=["POST"])]
