"""Where the detector is: at a configured address, or in a child of our own."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

from yarl import URL

from nymgate.background import repeating
from nymgate.config.errors import ConfigError
from nymgate.config.secrets import dereference
from nymgate.config.settings import RedactionSettings
from nymgate.config.urls import http_url
from nymgate.detector.client import SidecarClient
from nymgate.detector.supervisor import Supervisor
from nymgate.transport import is_loopback

_PROBE_EVERY_SECONDS = 2


class Address(NamedTuple):
    url: str
    token: str | None


def remote_address(settings: RedactionSettings) -> Address | None:
    if settings.sidecar_url is None:
        return None
    url = http_url(settings.sidecar_url, "redaction.sidecar_url")
    if settings.spacy_pipelines or settings.recognizers:
        raise ConfigError(
            "redaction.sidecar_url",
            "a remote detector takes its extra pipelines and recognisers from its own command "
            "line. Remove `spacy_pipelines` and `recognizers` here.",
        )
    if settings.sidecar_token is not None:
        return Address(str(url), dereference(settings.sidecar_token, "redaction.sidecar_token"))
    if not is_loopback(url.host):
        raise ConfigError("redaction.sidecar_token", "is needed for a detector on another host.")
    return Address(str(url), None)


@contextlib.contextmanager
def sidecar(settings: RedactionSettings, *, needed: bool) -> Iterator[Address | Supervisor]:
    if remote := remote_address(settings):
        yield remote
    else:
        with Supervisor(settings, eager=needed) as supervisor:
            yield supervisor


@contextlib.asynccontextmanager
async def connected(
    place: Address | Supervisor, patience: float, *, needed: bool
) -> AsyncIterator[SidecarClient]:
    """Waits for a sidecar of our own. A remote one that is down does not stop boot."""
    client = SidecarClient(URL(place.url), place.token, patience, in_use=needed)
    async with contextlib.aclosing(client), repeating(_PROBE_EVERY_SECONDS, client.probe):
        while not await client.probe() and isinstance(place, Supervisor):
            if place.deaths:
                raise ConfigError(
                    "redaction",
                    "the detector did not start, for the reason above. "
                    "Check `spacy_pipelines` and `recognizers`.",
                )
        yield client
