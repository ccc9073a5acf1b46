"""Builds the configured channels."""

from nymgate.channels.channel import Channel, ChannelSettings
from nymgate.channels.slack import Slack
from nymgate.channels.telegram import Telegram
from nymgate.channels.webhook import WebhookChannel
from nymgate.config.errors import ConfigError, suggestion
from nymgate.config.urls import http_url, is_internal

_BUILT_IN = {"webhook": WebhookChannel, "telegram": Telegram, "slack": Slack}


def build_channel(
    name: str, settings: ChannelSettings, more: dict[str, type[Channel]], *, privacy_mode: bool
) -> Channel:
    where, kinds = f"channels.{name}", more | _BUILT_IN
    if settings.kind not in kinds:
        raise ConfigError(f"{where}.kind", f"is unknown. {suggestion(settings.kind, kinds)}")
    if not settings.senders:
        raise ConfigError(f"{where}.senders", "is empty. List the ids that may get an answer.")
    channel = kinds[settings.kind](name, settings)
    if privacy_mode and is_hosted(channel):
        raise ConfigError(
            where, "its answers go to a hosted service, which privacy mode rules out."
        )
    return channel


def is_hosted(channel: Channel) -> bool:
    return bool(channel.url) and not is_internal(http_url(channel.url, "base_url"))
