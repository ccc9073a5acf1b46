"""Keeps each tenant's names at hand, and renews them when the store or a listing changes."""

import asyncio
import contextlib
from dataclasses import dataclass, field

import structlog

from nymgate.config.errors import ConfigError
from nymgate.config.settings import Settings
from nymgate.providers.facts import Facts
from nymgate.providers.listing import Listing
from nymgate.providers.provider import Provider
from nymgate.providers.registry import Providers
from nymgate.routing.catalogue import Catalogue
from nymgate.routing.checks import check_own_keys
from nymgate.routing.identity import configuration_id
from nymgate.routing.names import Names
from nymgate.routing.plan import instance_plan, tenant_plan
from nymgate.routing.settings import OwnProvider
from nymgate.storage.routing import OwnRouting, StoredRouting
from nymgate.storage.store import Store
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.events import Events
from nymgate_middleware.routing.breakers import Breakers
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.resolve import Chain


@dataclass(slots=True)
class _Tenancy:
    own: OwnRouting = field(default_factory=OwnRouting)
    listings: dict[str, Listing] = field(default_factory=dict)
    # The store's generation when `own` was read.
    generation: int | None = None
    names: Names | None = None
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


class Router:
    def __init__(
        self,
        settings: Settings,
        providers: Providers,
        store: Store,
        events: Events,
        breakers: Breakers,
        *,
        redacted: bool,
    ) -> None:
        self.settings = settings
        self.breakers = breakers
        self.stored = StoredRouting(store)
        self.listings = {
            name: Listing(provider, self._listing_changed)
            for name, provider in providers.by_name.items()
        }
        # The tenants whose catalogue has changed since it was last reviewed. None is all.
        self.unreviewed: set[str | None] = set()
        self._providers = providers
        self._revision = store.revision
        self._events = events
        self._redacted = redacted
        self._tenancies: dict[str, _Tenancy] = {}
        self._probes: set[asyncio.Task[bool]] = set()
        self.renew()

    @property
    def configuration_id(self) -> str:
        return configuration_id(self.shared, self.settings, redacted=self._redacted)

    def renew(self) -> None:
        # The names of the configuration, which are also those of a tenant that has added nothing.
        self.shared = Names(Catalogue(self.listings, self.settings), instance_plan(self.settings))
        for tenancy in self._tenancies.values():
            tenancy.names = None

    async def names(self, tenant: str | None) -> Names:
        if not tenant:
            return self.shared
        tenancy = self._tenancies.get(tenant) or self._tenancies.setdefault(tenant, _Tenancy())
        if not self._is_current(tenant, tenancy):
            await self._load(tenant, tenancy)
        if tenancy.names is None:
            tenancy.names = self._names_of(tenancy)
        return tenancy.names

    async def settled(self, tenant: str | None) -> Names:
        """The tenant's names, once each of its own providers has been asked for its models."""
        names = await self.names(tenant)
        new = [each for each in self.asked(names) if not each.tried]
        await asyncio.gather(*(listing.probe() for listing in new))
        return await self.names(tenant) if new else names

    async def chain(self, tenant: str, name: str) -> Chain:
        try:
            return (await self.names(tenant)).chain(name)
        except GatewayError as error:
            if error.code == "service_unavailable":
                raise
            # Only a call that would otherwise fail waits for a new provider's list.
            return (await self.settled(tenant)).chain(name)

    async def candidate(self, tenant: str, provider: str, model: str) -> Candidate | None:
        names = await self.names(tenant)
        if provider not in names.catalogue.listings:
            return None
        candidate = names.catalogue.candidate(provider, model)
        return candidate if names.allows(candidate) else None

    def asked(self, names: Names) -> list[Listing]:
        """The listings behind these names that are kept up to date. Privacy mode binds here too."""
        return [
            listing
            for listing in names.catalogue.listings.values()
            if listing.wanted and names.allows(listing.provider)
        ]

    def make_provider(self, tenant: str, own: OwnProvider) -> Provider:
        """Raises ConfigError."""
        check_own_keys(own, self.settings.routing.key_dir)
        return self._providers.make(own.name, own, tenant)

    async def aclose(self) -> None:
        for probe in self._probes:
            probe.cancel()
        await asyncio.gather(*self._probes, return_exceptions=True)

    def _is_current(self, tenant: str, tenancy: _Tenancy) -> bool:
        generation = tenancy.generation
        return generation is not None and self._revision.is_current(generation, tenant)

    async def _load(self, tenant: str, tenancy: _Tenancy) -> None:
        if tenancy.generation is not None and not self._revision.healthy:
            return
        async with tenancy.loading:
            if self._is_current(tenant, tenancy):
                return
            generation = self._revision.generation
            try:
                own = await self.stored.load(tenant)
            except GatewayError as error:
                if error.code == "resource_not_found":
                    self._tenancies.pop(tenant, None)
                elif tenancy.generation is not None:
                    return
                raise
            tenancy.generation = generation
            if own != tenancy.own:
                tenancy.own, tenancy.names = own, None
                tenancy.listings = self._own_listings(tenant, tenancy)

    def _own_listings(self, tenant: str, tenancy: _Tenancy) -> dict[str, Listing]:
        listings = {}
        for name, own in tenancy.own.providers.items():
            if (kept := tenancy.listings.get(name)) and kept.provider.settings == own:
                listings[name] = kept
                continue
            try:
                listings[name] = Listing(self.make_provider(tenant, own), self._listing_changed)
            except ConfigError as error:
                log = structlog.get_logger()
                log.error("a tenant's provider cannot be used", tenant=tenant, problem=str(error))
        return listings

    def _names_of(self, tenancy: _Tenancy) -> Names:
        if tenancy.own == OwnRouting():
            return self.shared
        catalogue = self.shared.catalogue
        if tenancy.own.providers:
            own = tenancy.own.providers
            shared = {name: each for name, each in self.listings.items() if name not in own}
            catalogue = Catalogue(tenancy.listings | shared, self.settings)
        names = Names(catalogue, tenant_plan(self.settings, tenancy.own))
        for listing in self.asked(names):
            if not listing.tried:
                probe = asyncio.create_task(listing.probe())
                self._probes.add(probe)
                probe.add_done_callback(self._probes.discard)
        return names

    def _listing_changed(self, listing: Listing, before: dict[str, Facts] | None) -> None:
        provider, owner, now = listing.provider, listing.provider.owner, listing.models or {}
        if owner is None:
            self.renew()
        else:
            with contextlib.suppress(KeyError):
                self._tenancies[owner].names = None
        self.unreviewed.add(owner)
        if before is None or provider.settings.models is not None:
            return
        for kind, models in (("added", now.keys() - before), ("removed", before.keys() - now)):
            for model in sorted(models):
                data = {"provider": provider.name, "model": model}
                self._events.emit(owner, f"catalog.model_{kind}", data)
