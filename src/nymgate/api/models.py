"""The model names that a key may ask for, in a shape that both official SDKs read."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.handlers import identity_of, json_response, services_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.resolve import may_use
from nymgate_middleware.wire.shape import Json


async def list_models(request: Request) -> Response:
    data = [_model(name, chain) for name, chain in _visible(request).items()]
    return json_response({"object": "list", "data": data, "has_more": False})


async def get_model(request: Request) -> Response:
    name = request.path_params["id"]
    if not (chain := _visible(request).get(name)):
        raise GatewayError("model_not_found", "There is no such model. GET /v1/models lists them.")
    return json_response(_model(name, chain))


def _visible(request: Request) -> dict[str, tuple[Candidate, ...]]:
    identity, names = identity_of(request), services_of(request).names
    return {name: chain for name, chain in names.listed().items() if may_use(identity, name)}


def _model(name: str, chain: tuple[Candidate, ...]) -> Json:
    return {
        "id": name,
        "object": "model",
        "created": 0,
        "owned_by": chain[0].provider,
        "type": "model",
        "display_name": name,
        "created_at": "1970-01-01T00:00:00Z",
        "resolves_to": [candidate.name for candidate in chain],
        "price": chain[0].price,
    }


ROUTES = [Route("/v1/models", list_models), Route("/v1/models/{id:path}", get_model)]
