"""Turns the model that a caller names into the candidates that its key may use."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.tasks import TASKS, classify, last_user_text
from nymgate_middleware.wire.api import objects

AUTO = "auto"

_TASKS = frozenset(TASKS)
# Fields with which a provider lets a request name further models: OpenRouter's, and Anthropic's.
_MORE_MODELS = ("models", "fallbacks")


@dataclass(frozen=True, slots=True)
class Chain:
    # At least one, in the order to try them.
    candidates: tuple[Candidate, ...]
    # The model that it was meant to begin with, which may since have dropped out.
    first_model: str
    # The `match` of the rule that gave it.
    rule: str | None = None


class Chains(Protocol):
    async def chain(self, tenant: str, name: str) -> Chain:
        """Raises GatewayError if the name leads to nothing that this tenant may call."""


class Resolve:
    def __init__(self, app: ASGIApp, chains: Chains) -> None:
        self.app = app
        self.chains = chains

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await resolve(self.chains, call_of(scope))
        await self.app(scope, receive, send)


async def resolve(chains: Chains, call: Call) -> None:
    if call.route is None or call.resource is not None:
        return
    api, identity = call.route.api, call.identity
    name = call.body.get("model") or api.default_model
    restricted = identity is not None and identity.models is not None
    if restricted:
        _check_names(call, name)
    if name == AUTO:
        name = "embeddings" if api.name == "embeddings" else _task_of(call)
    if name in _TASKS:
        call.response_headers[b"x-nymgate-task"] = name.encode()

    chain = await chains.chain(call.tenant, name)
    candidates = chain.candidates
    if restricted and not (candidates := granted(identity, call.body.get("model") or name, chain)):
        raise _not_allowed("model")
    if identity and identity.privacy_mode:
        # While the store is down, a tenant's chains may be older than its identity.
        candidates = only_private(candidates)
    if api.name == "embeddings":
        candidates = _in_one_space(candidates, chain.first_model)
    call.candidates = candidates


def may_use(identity: Identity | None, name: str) -> bool:
    allowed = identity.models if identity else None
    return allowed is None or any(fnmatchcase(name, pattern) for pattern in allowed)


def granted(identity: Identity | None, name: str, chain: Chain) -> tuple[Candidate, ...]:
    """An allowed name grants its whole chain, unless a rule has only happened to catch it."""
    if not may_use(identity, name):
        return ()
    if chain.rule is None or name == AUTO or ("/" not in name and may_use(identity, chain.rule)):
        return chain.candidates
    return tuple(
        candidate
        for candidate in chain.candidates
        if may_use(identity, candidate.name) or may_use(identity, candidate.model)
    )


def only_private(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    if private := tuple(candidate for candidate in candidates if candidate.private):
        return private
    raise GatewayError(
        "model_not_allowed",
        "Privacy mode allows only local or trusted providers, and this name leads to none. "
        "GET /v1/models lists the names that do.",
        param="model",
    )


def _task_of(call: Call) -> str:
    assert call.route is not None
    return classify(last_user_text(call.body, call.route.api))


def _check_names(call: Call, name: str) -> None:
    if not may_use(call.identity, name):
        raise _not_allowed("model")
    for field in _MORE_MODELS:
        if call.body.get(field):
            raise _not_allowed(field)
    for tool in objects(call.body.get("tools")):
        if tool.get("model") and not may_use(call.identity, str(tool["model"])):
            raise _not_allowed("tools")


def _in_one_space(candidates: tuple[Candidate, ...], model: str) -> tuple[Candidate, ...]:
    if same := tuple(candidate for candidate in candidates if candidate.model == model):
        return same
    raise GatewayError(
        "alias_unresolvable",
        f"This name embeds with `{model}`, which cannot be called now. Another model's vectors "
        "would not match those already made.",
        param="model",
    )


def _not_allowed(param: str) -> GatewayError:
    return GatewayError(
        "model_not_allowed",
        f"This key may not use what `{param}` names. GET /v1/models lists the models that it may.",
        param=param,
    )
