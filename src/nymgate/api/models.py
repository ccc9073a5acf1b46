"""The model names that a key may ask for, in a shape that both official SDKs read."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.handlers import identity_of, json_response, services_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.resolve import granted
from nymgate_middleware.wire.shape import Json


async def list_models(request: Request) -> Response:
    identity = identity_of(request)
    names = await services_of(request).router.settled(identity.tenant)
    data = [
        _model(name, candidates)
        for name, chain in names.listed.items()
        if (candidates := granted(identity, name, chain))
    ]
    return json_response({"object": "list", "data": data, "has_more": False})


async def get_model(request: Request) -> Response:
    name, identity = request.path_params["id"], identity_of(request)
    names = await services_of(request).router.settled(identity.tenant)
    chain = names.listed.get(name)
    if not (candidates := chain and granted(identity, name, chain)):
        raise GatewayError("model_not_found", "There is no such model. GET /v1/models lists them.")
    return json_response(_model(name, candidates))


def _model(name: str, candidates: tuple[Candidate, ...]) -> Json:
    first = candidates[0]
    return {
        "id": name,
        "object": "model",
        "created": 0,
        "owned_by": first.provider,
        "type": "model",
        "display_name": name,
        "created_at": "1970-01-01T00:00:00Z",
        "resolves_to": [candidate.name for candidate in candidates],
        "price": first.price,
        "context_window": first.context_window,
        "max_output": first.max_output,
        "capabilities": sorted(first.capabilities),
    }


ROUTES = [Route("/v1/models", list_models), Route("/v1/models/{id:path}", get_model)]
