"""Keeps what a provider stores for one tenant from every other, since they share its keys."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.answer import Tap, Whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.records import Records
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.sse import Event
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.walk import Walk

_ISSUES_REFERENCE = re.compile(rb'"(?:file_id|container_id|container|audio)"\s*:\s*["{]')
_CLEARED_KEPT = 50_000
_ESCAPE = re.compile(rb"\\u00")


class Owner(NamedTuple):
    provider: str
    model: str
    credential: str | None


class Candidates(Protocol):
    async def candidate(self, tenant: str, provider: str, model: str) -> Candidate | None:
        """None if the tenant can no longer call that provider."""


class Ownership:
    def __init__(
        self, app: ASGIApp, records: Records, keyring: Keyring, candidates: Candidates
    ) -> None:
        self.app = app
        self.records = records
        self.candidates = candidates
        self._digest = keyring.digester("ownership")
        # A conversation replays the same items on every turn.
        self._cleared: set[tuple[str, int]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if call.route and call.route.api.answer and _may_have_ids(call, call.route.api):
            api = call.route.api
            walk = call.walk or api.walk_request(call.body, Walk())
            if references := [call.resource] if call.resource else walk.references:
                await self._pin(call, references)
            if walk.own_ids:
                await self._refuse_foreign(call.tenant, walk.own_ids)
            send = _Recorder(send, self, call, api)
        await self.app(scope, receive, send)

    def record(self, call: Call, ids: Iterable[str]) -> None:
        assert call.candidate is not None
        owner = Owner(call.candidate.provider, call.candidate.model, call.credential)
        encoded = msgspec.json.encode(owner)
        for name in ids:
            self.records.put(call.tenant, self._own_key(call.tenant, name), encoded)
            self.records.put(call.tenant, self._taken_key(name), b"")

    async def _pin(self, call: Call, references: list[str]) -> None:
        """A follow-up can only be answered by the provider and key that hold the state."""
        keys = {self._own_key(call.tenant, name) for name in references}
        found = await self.records.get(keys)
        if len(found) < len(keys):
            raise _not_found()
        owners = {msgspec.json.decode(value, type=Owner) for value in found.values()}
        owner = next(iter(owners))
        if call.resource:
            candidate = await self.candidates.candidate(call.tenant, owner.provider, owner.model)
            if candidate is None:
                raise _not_found()
            call.candidates = (candidate,)
        call.candidates = tuple(c for c in call.candidates if c.provider == owner.provider)[:1]
        call.pinned_credential = owner.credential
        if not call.candidates or any(other.provider != owner.provider for other in owners):
            raise GatewayError(
                "invalid_request",
                f"The request refers to something that the provider `{owner.provider}` keeps. "
                "Use one of that provider's models, and ids from it alone.",
                param="model",
            )

    async def _refuse_foreign(self, tenant: str, ids: list[str]) -> None:
        """A client may make up the ids of items that it sends whole, but not borrow one."""
        fresh = {name for name in ids if (tenant, hash(name)) not in self._cleared}
        keys = {name: (self._own_key(tenant, name), self._taken_key(name)) for name in fresh}
        found = await self.records.get([key for pair in keys.values() for key in pair])
        if any(taken in found and own not in found for own, taken in keys.values()):
            raise _not_found()
        self.clear(tenant, fresh)

    def clear(self, tenant: str, ids: Iterable[str]) -> None:
        if len(self._cleared) > _CLEARED_KEPT:
            self._cleared.clear()
        self._cleared.update((tenant, hash(name)) for name in ids)

    def _own_key(self, tenant: str, name: str) -> bytes:
        return b"o" + self._digest(f"{tenant}\0{name}")

    def _taken_key(self, name: str) -> bytes:
        return b"t" + self._digest(name)


class _Recorder(Tap):
    """Records the ids in an answer before the client can see them."""

    def __init__(self, send: Send, ownership: Ownership, call: Call, api: Api) -> None:
        super().__init__(send)
        self._ownership = ownership
        self._call = call
        self._api = api
        self._stored = api.is_stored(call.body)
        self._seen = {call.resource}

    async def on_whole(self, status: int, answer: Whole) -> Whole:
        if status < 300 and self._may_issue(answer.raw):
            self._record(self._api.walk_answer(answer.json))
        return answer

    def on_events(self, events: list[Event], last: bool) -> list[Event]:
        for event in events:
            if self._may_issue(event.raw) and event.json:
                self._record(self._api.walk_answer(event.json, event=True))
        return events

    def _may_issue(self, raw: bytes) -> bool:
        has_own_ids = (self._stored or self._api.replays_ids) and b'"id"' in raw
        return has_own_ids or _ISSUES_REFERENCE.search(raw) is not None

    def _record(self, walk: Walk) -> None:
        self._ownership.clear(self._call.tenant, walk.own_ids)
        if ids := {*walk.references, *(walk.own_ids if self._stored else ())} - self._seen:
            self._seen |= ids
            self._ownership.record(self._call, ids)
            self._call.unsaved = True


def _may_have_ids(call: Call, api: Api) -> bool:
    """Chat has ids only for files and audio, so most calls need no walk and no watch."""
    if api.has_ids:
        return True
    if call.walk:
        return bool(call.walk.references) or "audio" in call.body
    payload = call.payload()
    # An escape could spell any of the keys.
    return bool(_ESCAPE.search(payload) or (api.id_keys and api.id_keys.search(payload)))


def _not_found() -> GatewayError:
    return GatewayError(
        "resource_not_found",
        "The request names a response, conversation, item, file or container that this tenant "
        "did not make through the gateway, or that has expired.",
    )
