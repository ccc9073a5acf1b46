"""The providers of the configuration, with the built-in one, and the connections to all."""

import httpx

from nymgate.providers.echo import EchoTransport
from nymgate.providers.provider import Provider
from nymgate.providers.settings import ProviderSettings
from nymgate.transport import transport_for

ECHO = "echo"


class Providers:
    def __init__(self, settings: dict[str, ProviderSettings]) -> None:
        # By origin, so that replacing a tenant's provider neither leaks nor cuts a connection.
        self._transports: dict[tuple[str, bytes], httpx.AsyncBaseTransport] = {}
        built_in = {} if ECHO in settings else {ECHO: ProviderSettings(kind=ECHO, models=[ECHO])}
        self.by_name = {name: self.make(name, own) for name, own in (settings | built_in).items()}

    def make(self, name: str, settings: ProviderSettings, owner: str | None = None) -> Provider:
        """Raises ConfigError."""
        if settings.kind == ECHO:
            return Provider(name, settings, owner, lambda _: EchoTransport())
        return Provider(name, settings, owner, self._transport)

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _transport(self, url: httpx.URL) -> httpx.AsyncBaseTransport:
        origin = url.scheme, url.netloc
        if origin not in self._transports:
            self._transports[origin] = transport_for(url)
        return self._transports[origin]
