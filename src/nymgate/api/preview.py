"""POST /v1/redaction/preview."""

from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.handlers import body_of, identity_of, json_response, services_of
from nymgate.preview import preview_body, preview_text
from nymgate_middleware.call import call_of
from nymgate_middleware.errors import GatewayError


class _Asked(msgspec.Struct, forbid_unknown_fields=True):
    text: str | None = None
    path: str = "/v1/chat/completions"
    body: dict[str, Any] | None = None


async def preview(request: Request) -> Response:
    asked = body_of(request, _Asked)
    services, identity = services_of(request), identity_of(request)
    if asked.text is not None and asked.body is None:
        return json_response(await preview_text(services, identity, asked.text))
    if asked.body is not None and asked.text is None:
        size = call_of(request.scope).size
        return json_response(await preview_body(services, identity, asked.path, asked.body, size))
    raise GatewayError("invalid_request", "Send either `text`, or `path` and `body`.")


ROUTES = [Route("/v1/redaction/preview", preview, methods=["POST"])]
