"""Keeps calls away from a model that keeps failing, and lets one through to see if it is back.

A request can itself be what a provider chokes on. So the failures of one tenant shut out only that
tenant; it takes a second tenant's, or a provider that cannot be reached, to shut out everyone.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cachetools import LRUCache

from nymgate_middleware.call import Call
from nymgate_middleware.events import Events
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.failure import Unreachable, UpstreamError
from nymgate_middleware.routing.settings import FailoverSettings

_KEPT = 10_000
# After this long without a call to probe it, nothing is known of a model any more.
_REPORTED_SECONDS = 600


class _Key(NamedTuple):
    owner: str | None
    provider: str
    model: str
    # None for the breaker that binds everyone.
    tenant: str | None


@dataclass(slots=True)
class _Circuit:
    # When, and whose request may be to blame.
    failures: deque[tuple[float, str | None]]
    open_until: float | None = None
    probe: Call | None = None


@dataclass(frozen=True, slots=True)
class OpenBreaker:
    provider: str
    model: str
    state: Literal["open", "half_open"]
    retry_in: float
    # The only tenant that it binds, if it does not bind them all.
    tenant_id: str | None


class Breakers:
    def __init__(
        self,
        settings: FailoverSettings,
        events: Events,
        metrics: Metrics,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings = settings
        self._events = events
        self._clock = clock
        # Only models that have failed since their last success are here.
        self._circuits: LRUCache[_Key, _Circuit] = LRUCache(_KEPT)
        self._transitions = metrics.counter(
            "breaker_transitions", "Breakers that opened or closed.", "provider", "state"
        )

    def admit(self, call: Call, candidate: Candidate) -> bool:
        """An admitted call may be the probe, and must be followed by `release`."""
        for _, circuit in self._of(call, candidate):
            if circuit.open_until is None or (circuit.probe and circuit.probe.answering):
                continue
            if circuit.probe or self._clock() < circuit.open_until:
                return False
            circuit.probe = call
        return True

    def release(self, call: Call, candidate: Candidate) -> None:
        """A probe that ended without a verdict leaves the next call to probe."""
        for _, circuit in self._of(call, candidate):
            if circuit.probe is call:
                circuit.probe = None

    def succeeded(self, call: Call, candidate: Candidate) -> None:
        for key, circuit in self._of(call, candidate):
            if circuit.probe is call:
                self._announce(key, candidate, "closed")
            if circuit.probe is call or circuit.open_until is None:
                del self._circuits[key]

    def failed(
        self, call: Call, candidate: Candidate, error: UpstreamError, *, repeated: bool
    ) -> None:
        """A call counts once, however often it is retried."""
        now = self._clock()
        for _, circuit in self._of(call, candidate):
            if circuit.open_until is not None:
                if circuit.probe is call:
                    circuit.open_until = now + self._settings.breaker_cooldown
                return
        if repeated:
            return
        shared, own = _keys(call, candidate)
        suspect = None if isinstance(error, Unreachable) else call.tenant
        suspects = self._count(shared, now, suspect)
        if None in suspects or len(suspects) > 1:
            for key in [key for key in self._circuits if key[:3] == shared[:3] and key != shared]:
                del self._circuits[key]
            self._open(shared, candidate, error)
        elif self._count(own, now, suspect):
            self._open(own, candidate, error)

    def report(self, tenant: str | None) -> list[OpenBreaker]:
        """Those that bind this tenant; without one, all."""
        now = self._clock()
        return [
            OpenBreaker(
                key.provider,
                key.model,
                "open" if now < circuit.open_until else "half_open",
                round(max(0, circuit.open_until - now), 1),
                key.tenant or key.owner,
            )
            for key, circuit in list(self._circuits.items())
            if circuit.open_until is not None and now < circuit.open_until + _REPORTED_SECONDS
            if tenant is None or (key.tenant or key.owner) in (None, tenant)
        ]

    def _of(self, call: Call, candidate: Candidate) -> list[tuple[_Key, _Circuit]]:
        circuits = self._circuits
        if not circuits:
            return []
        return [(key, circuits[key]) for key in _keys(call, candidate) if key in circuits]

    def _count(self, key: _Key, now: float, suspect: str | None) -> set[str | None]:
        """Adds a failure. Gives the suspects, if the failures are now enough to open."""
        enough = self._settings.breaker_failures
        failures = self._circuits.setdefault(key, _Circuit(deque(maxlen=enough))).failures
        failures.append((now, suspect))
        if len(failures) < enough or now - failures[0][0] > self._settings.breaker_window:
            return set()
        return {suspect for _, suspect in failures}

    def _open(self, key: _Key, candidate: Candidate, error: UpstreamError) -> None:
        self._circuits[key].open_until = self._clock() + self._settings.breaker_cooldown
        self._announce(key, candidate, "opened", failure=error.failure)

    def _announce(self, key: _Key, candidate: Candidate, state: str, **details: str) -> None:
        self._transitions.labels(candidate.label, state).inc()
        data = {"provider": key.provider, "model": key.model, **details}
        self._events.emit(key.tenant or key.owner, f"breaker.{state}", data)


def _keys(call: Call, candidate: Candidate) -> tuple[_Key, _Key]:
    model = candidate.owner, candidate.provider, candidate.model
    return _Key(*model, None), _Key(*model, call.tenant)
