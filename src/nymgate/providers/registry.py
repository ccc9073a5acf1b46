"""The providers of the configuration, with the built-in one, and the connections to all."""

from nymgate.http_transport import Http
from nymgate.providers.echo import EchoTransport
from nymgate.providers.provider import Provider
from nymgate.providers.settings import ProviderSettings

ECHO = "echo"


class Providers:
    def __init__(self, settings: dict[str, ProviderSettings]) -> None:
        self._http = Http()
        built_in = {} if ECHO in settings else {ECHO: ProviderSettings(kind=ECHO, models=[ECHO])}
        self.by_name = {name: self.make(name, own) for name, own in (settings | built_in).items()}

    def make(self, name: str, settings: ProviderSettings, owner: str | None = None) -> Provider:
        """Raises ConfigError."""
        transport = EchoTransport() if settings.kind == ECHO else self._http
        return Provider(name, settings, owner, transport)

    async def aclose(self) -> None:
        await self._http.aclose()
