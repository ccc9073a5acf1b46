"""The providers of the configuration, with the built-in one."""

import asyncio

import structlog

from nymgate.providers.listing import Listing
from nymgate.providers.provider import Provider
from nymgate.providers.settings import ProviderSettings

ECHO = "echo"


class Providers:
    def __init__(self, settings: dict[str, ProviderSettings]) -> None:
        built_in = {} if ECHO in settings else {ECHO: ProviderSettings(kind=ECHO, models=[ECHO])}
        self.by_name = {name: Provider(name, own) for name, own in (settings | built_in).items()}
        self.listings = {name: Listing(provider) for name, provider in self.by_name.items()}

    async def discover(self) -> None:
        """Ask those providers for their models whose list the configuration does not settle."""
        await asyncio.gather(
            *(
                self._discover(listing)
                for listing in self.listings.values()
                if listing.provider.settings.models is None
                or listing.provider.flavour.install_command
            )
        )

    async def aclose(self) -> None:
        for provider in self.by_name.values():
            await provider.aclose()

    async def _discover(self, listing: Listing) -> None:
        before = listing.problem
        if not await listing.probe() and listing.problem != before:
            structlog.get_logger().warning(
                f"a provider {listing.problem}", provider=listing.provider.name
            )
