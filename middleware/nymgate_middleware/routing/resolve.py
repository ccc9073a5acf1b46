"""Turns the model that a caller names into candidates."""

from fnmatch import fnmatchcase
from typing import Protocol

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity
from nymgate_middleware.routing.candidate import Candidate


class Names(Protocol):
    def resolve(self, name: str) -> tuple[Candidate, ...]:
        """At least one candidate, in the order to try them. Else it raises."""


class Resolve:
    def __init__(self, app: ASGIApp, names: Names) -> None:
        self.app = app
        self.names = names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        resolve(self.names, call_of(scope))
        await self.app(scope, receive, send)


def resolve(names: Names, call: Call) -> None:
    if call.route is None or call.resource is not None:
        return
    name = call.body.get("model") or call.route.api.default_model
    if not may_use(call.identity, name):
        raise GatewayError(
            "model_not_allowed",
            "This key may not use that model. GET /v1/models lists the ones that it may.",
            param="model",
        )
    call.candidates = names.resolve(name)


def may_use(identity: Identity | None, name: str) -> bool:
    allowed = identity.models if identity else None
    return allowed is None or any(fnmatchcase(name, pattern) for pattern in allowed)
