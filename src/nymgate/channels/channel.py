"""What a kind of channel has to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nymgate.config.errors import ConfigError
from nymgate.config.secrets import dereference
from nymgate.config.section import Section
from nymgate.config.urls import http_url
from nymgate_middleware.errors import GatewayError


class ChannelSettings(Section, kw_only=True):
    kind: str
    # A reference to the data key that its calls are made with.
    key: str
    # The service's own ids of those who get an answer.
    senders: list[str | int]
    # References to what signs incoming requests, and to the service's API token.
    secret: str
    token: str | None = None
    base_url: str | None = None
    model: str = "answer"


@dataclass(frozen=True)
class Incoming:
    # The same for each delivery of one message.
    id: str
    sender: str = field(repr=False)
    # Names the conversation, among the sender's.
    session: str
    text: str = field(repr=False)
    # What `deliver` needs to answer in the right place.
    reply_to: dict[str, Any] = field(default_factory=dict)
    # Whether others than the sender will read the answer.
    public: bool = False


class Undelivered(Exception):
    """Says why, for the log. It never holds the answer, or the URL, which may hold a token."""


class Channel:
    # The service's API. None for a channel that is answered in the response to its request.
    default_url: str | None = None

    def __init__(self, name: str, settings: ChannelSettings) -> None:
        where = f"channels.{name}"
        self.settings = settings
        self.secret = dereference(settings.secret, f"{where}.secret")
        self.url = self.token = ""
        if self.default_url:
            if settings.token is None:
                raise ConfigError(f"{where}.token", f"is needed for the kind `{settings.kind}`.")
            self.token = dereference(settings.token, f"{where}.token")
            url = http_url(settings.base_url or self.default_url, f"{where}.base_url")
            self.url = str(url).rstrip("/")

    def read(self, headers: Mapping[str, str], body: bytes) -> Incoming | dict[str, Any]:
        """The message, or else what to respond with. Raises `not_signed()` or ValueError."""
        raise NotImplementedError

    async def deliver(self, incoming: Incoming, text: str) -> None:
        """Send an answer through the service's API."""
        raise NotImplementedError


def not_signed() -> GatewayError:
    return GatewayError("invalid_api_key", "The request's signature is missing, wrong or too old.")
