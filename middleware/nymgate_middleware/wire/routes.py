"""The routes that reach a provider. No other route is ever proxied."""

import re
from dataclasses import dataclass

from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.chat import Chat
from nymgate_middleware.wire.messages import Messages
from nymgate_middleware.wire.plain import Completions, Embeddings, Moderations
from nymgate_middleware.wire.responses import InputItems, Responses
from nymgate_middleware.wire.shape import Json

APIS = {
    api.name: api
    for api in (Chat(), Responses(), Messages(), Embeddings(), Completions(), Moderations())
}


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    path: str
    api: Api
    # False for an API's companions, which have no counterpart to be translated to.
    main: bool = True


ROUTES = (
    Route("POST", "/v1/chat/completions", APIS["chat"]),
    Route("POST", "/v1/embeddings", APIS["embeddings"]),
    Route("POST", "/v1/completions", APIS["completions"]),
    Route("POST", "/v1/moderations", APIS["moderations"]),
    Route("POST", "/v1/messages", APIS["messages"]),
    Route("POST", "/v1/messages/count_tokens", APIS["messages"], main=False),
    Route("POST", "/v1/responses", APIS["responses"]),
    Route("POST", "/v1/responses/compact", APIS["responses"], main=False),
    Route("POST", "/v1/responses/input_tokens", APIS["responses"], main=False),
    Route("GET", "/v1/responses/{id}", APIS["responses"], main=False),
    Route("DELETE", "/v1/responses/{id}", APIS["responses"], main=False),
    Route("POST", "/v1/responses/{id}/cancel", APIS["responses"], main=False),
    Route("GET", "/v1/responses/{id}/input_items", InputItems(), main=False),
)
MAIN_ROUTES = {route.api.name: route for route in ROUTES if route.main}

_BY_PATH = {(route.method, route.path): route for route in ROUTES}
_STORED_RESPONSE = re.compile(r"/v1/responses/([^/]+)(/\w+)?")


def match_route(method: str, path: str) -> tuple[Route | None, str | None]:
    """The route, and the provider-side id in its path."""
    if "{" not in path and (route := _BY_PATH.get((method, path))):
        return route, None
    match = _STORED_RESPONSE.fullmatch(path)
    if match and (route := _BY_PATH.get((method, "/v1/responses/{id}" + (match[2] or "")))):
        return route, match[1]
    return None, None


def error_envelope(path: str, error: Json) -> Json:
    if path.startswith("/v1/messages"):
        return {"type": "error", "error": error, "request_id": error.get("request_id")}
    return {"error": error}
