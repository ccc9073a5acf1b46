"""A provider's own list of models, which doubles as the probe of whether it can be reached."""

import asyncio
import time
from collections.abc import Callable

import structlog

from nymgate.providers.facts import Facts, listed_facts
from nymgate.providers.provider import Provider
from nymgate_middleware.sse import parse_object
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.shape import Json

PROBE_CACHE_SECONDS = 30
# Boot waits for the first answer.
_FIRST_TIMEOUT_SECONDS = 3
_TIMEOUT_SECONDS = 10

# Given the listing, and the models that it had before.
Watcher = Callable[["Listing", dict[str, Facts] | None], None]


class Listing:
    def __init__(self, provider: Provider, watcher: Watcher) -> None:
        self.provider = provider
        # None until it has answered once; kept when it fails later.
        self.models: dict[str, Facts] | None = None
        self.problem: str | None = None
        # False after a failure that calls would meet too. Some servers just have no list.
        self.reachable = True
        self.tried = False
        self._watcher = watcher
        self._dropped: set[str] = set()
        self._asked_at = self._answered_at = float("-inf")
        self._asking = asyncio.Lock()

    @property
    def wanted(self) -> bool:
        """Whether the configuration leaves its list open, or is to be checked against it."""
        provider = self.provider
        return provider.settings.models is None or bool(provider.flavour.install_command)

    @property
    def age(self) -> float | None:
        return None if self.models is None else time.monotonic() - self._answered_at

    def facts(self, model: str) -> Facts | None:
        models = self.models or {}
        return models.get(model) or models.get(model + self.provider.flavour.default_tag)

    def dropped(self, model: str) -> bool:
        """Whether it used to list the model. One that it never listed may work all the same."""
        return not self._dropped.isdisjoint((model, model + self.provider.flavour.default_tag))

    async def probe(self, max_age: float = PROBE_CACHE_SECONDS) -> bool:
        """Asks, unless it has been asked within so many seconds."""
        oldest = time.monotonic() - max_age
        async with self._asking:
            if self._asked_at < oldest:
                self._asked_at = time.monotonic()
                await self._ask()
        return self.problem is None

    async def _ask(self) -> None:
        seconds = _TIMEOUT_SECONDS if self.tried else _FIRST_TIMEOUT_SECONDS
        before = self.problem
        try:
            status, body = await asyncio.wait_for(self._fetch(seconds), seconds)
        except Exception:
            self.problem, self.reachable = "cannot be reached", False
        else:
            entries = body.get("data", body.get("models")) if status == 200 else None
            listed = isinstance(entries, list)
            self.problem = None if listed else f"did not list its models (status {status})"
            self.reachable = status != 401 and status < 500
            if listed:
                self._keep(objects(entries))
        if self.problem and not self.tried:
            self._watcher(self, None)
        self.tried = True
        if self.problem and self.problem != before:
            log = structlog.get_logger()
            log.warning(f"a provider {self.problem}", provider=self.provider.name)

    async def _fetch(self, seconds: float) -> tuple[int, Json]:
        provider = self.provider
        for credential in provider.keys.credentials:
            response = await provider.send("GET", provider.flavour.listing, credential, seconds)
            try:
                body = parse_object(await response.read_all()) or {}
            finally:
                response.close()
            if response.status not in (401, 402, 403, 429):
                break
        return response.status, body

    def _keep(self, entries: list[Json]) -> None:
        names = ((entry.get("id") or entry.get("name"), entry) for entry in entries)
        models = {
            # Gemini lists `models/gemini-...`, and takes the name with or without that.
            name.removeprefix("models/"): listed_facts(entry)
            for name, entry in names
            if isinstance(name, str) and name.isprintable()
        }
        before, self.models, self._answered_at = self.models, models, time.monotonic()
        if models != before:
            self._dropped = (self._dropped | (before or {}).keys()) - models.keys()
            self._watcher(self, before)
