"""Refreshes the catalogue in the background, and announces the names that it has degraded."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from nymgate.background import repeating
from nymgate.providers.library import price_period
from nymgate.providers.listing import PROBE_CACHE_SECONDS, Listing
from nymgate.routing.boot_checks import check_configuration
from nymgate.routing.router import Router
from nymgate.storage.revision import POLL_SECONDS, Revision
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.events import Events

_PROBES_AT_ONCE = 32


class Upkeep:
    def __init__(self, router: Router, revision: Revision, events: Events) -> None:
        self._router = router
        self._revision = revision
        self._events = events
        self._probing = asyncio.Semaphore(_PROBES_AT_ONCE)
        self._period = price_period()
        self._generation = revision.generation
        self._mark: str | None = None
        self._degraded: set[tuple[str, str]] = set()

    async def start(self) -> None:
        """Raises ConfigError."""
        router = self._router
        await self._probe(router.asked(router.shared), 0)
        check_configuration(router.settings, router.shared)
        self._degraded = set(router.shared.degraded)
        self._mark = await router.stored.refresh_mark()
        router.unreviewed.add(None)

    async def refresh_now(self, tenant: str | None) -> None:
        """The configured providers and this tenant's; without one, every tenant's."""
        await self._refresh(0, [tenant] if tenant else await self._router.stored.tenants())
        await self._review()
        self._mark = await self._router.stored.ask_for_refresh()

    async def refresh_due(self) -> None:
        tenants = await self._router.stored.tenants() if self._revision.healthy else []
        await self._refresh(self._router.settings.routing.catalog_refresh, tenants)

    async def follow(self) -> None:
        """Catches up with other processes, with the listings and with the time of day."""
        if self._period != (period := price_period()):
            self._period = period
            self._router.renew()
        if self._generation != (generation := self._revision.generation):
            mark = await self._router.stored.refresh_mark()
            self._generation = generation
            if mark != self._mark:
                self._mark = mark
                await self._refresh(0, await self._router.stored.tenants())
        await self._review()

    async def review(self, tenant: str) -> None:
        degraded = (await self._router.settled(tenant)).degraded
        for key in await self._router.stored.mark_degraded(tenant, set(degraded)):
            self._announce(tenant, key, degraded[key])

    async def _review(self) -> None:
        unreviewed = self._router.unreviewed
        if None in unreviewed:
            degraded = self._router.shared.degraded
            for key in sorted(degraded.keys() - self._degraded):
                self._announce(None, key, degraded[key])
            self._degraded = set(degraded)
            unreviewed.update(await self._router.stored.tenants())
            unreviewed.discard(None)
        while tenant := next(filter(None, unreviewed), None):
            unreviewed.discard(tenant)
            # One that has been deleted has nothing to announce.
            with contextlib.suppress(GatewayError):
                await self.review(tenant)

    async def _refresh(self, max_age: float, tenants: list[str]) -> None:
        router = self._router
        listings = router.asked(router.shared)
        for tenant in tenants:
            with contextlib.suppress(GatewayError):
                asked = router.asked(await router.names(tenant))
                listings += [listing for listing in asked if listing.provider.owner]
        await self._probe(listings, max_age)

    async def _probe(self, listings: list[Listing], max_age: float) -> None:
        async def probe(listing: Listing) -> None:
            async with self._probing:
                # One that failed is asked again on every round, until it is back.
                await listing.probe(max_age if listing.reachable else 0)

        await asyncio.gather(*map(probe, listings))

    def _announce(self, tenant: str | None, key: tuple[str, str], reason: str) -> None:
        kind, name = key
        if kind == "rule":
            self._events.emit(tenant, "rule.degraded", {"match": name, "reason": reason})
        else:
            self._events.emit(tenant, "alias.degraded", {"alias": name, "reason": reason})


@contextlib.asynccontextmanager
async def kept_up(router: Router, revision: Revision, events: Events) -> AsyncIterator[Upkeep]:
    upkeep = Upkeep(router, revision, events)
    seconds = min(PROBE_CACHE_SECONDS, router.settings.routing.catalog_refresh)
    async with contextlib.aclosing(router):
        await upkeep.start()
        async with repeating(seconds, upkeep.refresh_due), repeating(POLL_SECONDS, upkeep.follow):
            yield upkeep
