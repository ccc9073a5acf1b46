"""The plugin API. A plugin is found through the `nymgate.plugins` entry point."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.middleware import Middleware as Layer

from nymgate.channels.channel import Channel, ChannelSettings, Incoming
from nymgate.providers.flavours import Flavour
from nymgate_middleware.memory.owner import Owner

__all__ = ["Channel", "ChannelSettings", "Flavour", "Incoming", "Layer", "Owner", "Plugin", "Tool"]


@dataclass(frozen=True)
class Tool:
    """A function that a model may call in a chat. It gets real values, and its result is masked."""

    name: str
    description: str
    # A JSON Schema of the arguments.
    parameters: dict[str, Any]
    run: Callable[[dict[str, Any], Owner], Awaitable[str]]


class Plugin:
    """Override the hooks that you need."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        """`settings` is the plugin's own table. Raise ValueError to refuse boot."""
        self.settings = settings

    def layers(self) -> Sequence[Layer]:
        """ASGI layers for model calls. They sit above redaction and budgets."""
        return ()

    def provider_kinds(self) -> Mapping[str, Flavour]:
        return {}

    def tools(self) -> Sequence[Tool]:
        return ()

    def channel_kinds(self) -> Mapping[str, type[Channel]]:
        return {}

    async def start(self) -> None:
        """Runs in each worker before it serves."""

    async def stop(self) -> None:
        """Runs after the worker's last request."""
