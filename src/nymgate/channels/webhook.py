"""Any program's messages, signed to the Standard Webhooks specification."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

from nymgate.channels.channel import Channel, ChannelSettings, Incoming, not_signed
from nymgate.config.errors import ConfigError


class _Message(msgspec.Struct):
    sender: str | int
    text: Annotated[str, msgspec.Meta(min_length=1)]
    session: Annotated[str, msgspec.Meta(pattern=r"^[!-~]{1,64}\Z")] = "default"


class WebhookChannel(Channel):
    def __init__(self, name: str, settings: ChannelSettings) -> None:
        super().__init__(name, settings)
        try:
            self._signer = Webhook(self.secret)
        except (ValueError, EmptyWebhookSecretError):
            raise ConfigError(
                f"channels.{name}.secret", "must be base64, as `openssl rand -base64 32` makes."
            ) from None

    def read(self, headers: Mapping[str, str], body: bytes) -> Incoming:
        try:
            self._signer.verify(body, dict(headers), json_parse=False)
        except (WebhookVerificationError, ValueError):  # the latter, for a malformed signature
            raise not_signed() from None
        message = msgspec.json.decode(body, type=_Message)
        return Incoming(headers["webhook-id"], str(message.sender), message.session, message.text)
