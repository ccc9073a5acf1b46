"""Loads the plugins that the configuration names, and no others."""

import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any, TypeVar

from nymgate.channels.channel import Channel
from nymgate.config.errors import ConfigError, suggestion
from nymgate.plugins import Layer, Plugin, Tool
from nymgate.providers.flavours import FLAVOURS

T = TypeVar("T")

GROUP = "nymgate.plugins"


@dataclass
class Contributions:
    layers: list[Layer] = field(default_factory=list)
    tools: dict[str, Tool] = field(default_factory=dict)
    channel_kinds: dict[str, type[Channel]] = field(default_factory=dict)


@contextlib.asynccontextmanager
async def loaded_plugins(tables: dict[str, dict[str, Any]]) -> AsyncIterator[Contributions]:
    added = Contributions()
    async with contextlib.AsyncExitStack() as stack:
        for name, table in tables.items():
            setting = f"plugins.{name}"
            try:
                plugin = _find(name, setting)(table)
                kinds = plugin.provider_kinds()
                _add(FLAVOURS, kinds, setting, "provider kind")
                for kind in kinds:
                    stack.callback(FLAVOURS.pop, kind)
                _add(added.tools, {tool.name: tool for tool in plugin.tools()}, setting, "tool")
                _add(added.channel_kinds, plugin.channel_kinds(), setting, "channel kind")
                added.layers += plugin.layers()
                await plugin.start()
            except ConfigError:
                raise
            except Exception as error:
                raise ConfigError(setting, f"{type(error).__name__}: {error}") from None
            stack.push_async_callback(plugin.stop)
        yield added


def _find(name: str, setting: str) -> type[Plugin]:
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        hint = suggestion(name, installed.names) if installed else "Install its package."
        raise ConfigError(setting, f"no such plugin is installed. {hint}")
    found = installed[name].load()
    if not (isinstance(found, type) and issubclass(found, Plugin)):
        raise ConfigError(setting, f"{installed[name].value} is no subclass of Plugin.")
    return found


def _add(known: dict[str, T], new: Mapping[str, T], setting: str, what: str) -> None:
    if taken := sorted(known.keys() & new.keys()):
        raise ConfigError(setting, f"there is already a {what} named `{taken[0]}`.")
    known.update(new)
