"""A provider's keys, and which of them are fit to use."""

import time
from collections.abc import Collection, Iterable

from cachetools import LRUCache

# The reference to a key, or None at a provider that takes none.
Credential = str | None

SET_ASIDE_SECONDS = 300
_LONGEST_REST_SECONDS = 3600
_UNSTATED_REST_SECONDS = 1


class KeyPool:
    """Keys are used in their order, as prompt caches and signed reasoning belong to an account."""

    def __init__(self, credentials: Iterable[Credential]) -> None:
        self.credentials = tuple(credentials) or (None,)
        # When each may be used again. Providers throttle a key model by model.
        self._resting: LRUCache[tuple[Credential, str], float] = LRUCache(4096)
        self._rejected: dict[Credential, float] = {}
        self._all_fit_at = 0.0

    def usable(self, model: str, among: Collection[Credential]) -> Collection[Credential]:
        if (now := time.monotonic()) >= self._all_fit_at:
            return among
        return [
            key
            for key in among
            if max(self._rejected.get(key, 0), self._resting.get((key, model), 0)) <= now
        ]

    def wait(self, model: str, among: Collection[Credential]) -> float | None:
        """Seconds until one of these keys has rested. None if they have all been rejected."""
        now = time.monotonic()
        kept = (key for key in among if self._rejected.get(key, 0) <= now)
        return min((max(0, self._resting.get((key, model), 0) - now) for key in kept), default=None)

    def longest_aside(self, among: Collection[Credential]) -> Credential:
        return min(among, key=lambda key: self._rejected.get(key, 0))

    def count_rejected(self) -> int:
        now = time.monotonic()
        return sum(until > now for until in self._rejected.values())

    def throttled(self, key: Credential, model: str, retry_after: float | None) -> None:
        if retry_after is None:
            retry_after = _UNSTATED_REST_SECONDS if len(self.credentials) > 1 else 0
        self._rejected.pop(key, None)
        self._resting[key, model] = self._unfit_for(min(retry_after, _LONGEST_REST_SECONDS))

    def rejected(self, key: Credential) -> None:
        self._rejected[key] = self._unfit_for(SET_ASIDE_SECONDS)

    def accepted(self, key: Credential) -> None:
        self._rejected.pop(key, None)

    def _unfit_for(self, seconds: float) -> float:
        until = time.monotonic() + seconds
        self._all_fit_at = max(self._all_fit_at, until)
        return until
