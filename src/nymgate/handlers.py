"""What the handlers of the gateway's own routes have in common."""

from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from nymgate.services import Services
from nymgate_middleware.call import call_of
from nymgate_middleware.identity import Identity
from nymgate_middleware.validation import validated

T = TypeVar("T")


def services_of(request: Request) -> Services:
    services: Services = request.app
    return services


def identity_of(request: Request) -> Identity:
    identity = call_of(request.scope).identity
    assert identity is not None
    return identity


def body_of(request: Request, expected: type[T]) -> T:
    return validated(call_of(request.scope).body, expected)


def json_response(content: object, status: int = 200) -> Response:
    headers = {"cache-control": "no-store"}
    return Response(msgspec.json.encode(content), status, headers, "application/json")
