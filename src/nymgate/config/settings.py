"""Every setting, with its default."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from nymgate.accounting.settings import BudgetSettings, LimitSettings, UsageSettings
from nymgate.audit.settings import AuditSettings
from nymgate.cache.settings import CacheSettings
from nymgate.channels.channel import ChannelSettings
from nymgate.chat.settings import ChatSettings
from nymgate.config.section import Count, Seconds, Section
from nymgate.config.server import ServerSettings
from nymgate.events.settings import EventSettings, WebhookSettings
from nymgate.memory.settings import MemorySettings, SessionSettings
from nymgate.providers.settings import ProviderSettings
from nymgate.routing.settings import Alias, ChainNames, ModelSettings, RoutingSettings, Tiers
from nymgate.storage.settings import StorageSettings
from nymgate_middleware.redaction.settings import Category, InstanceRedaction
from nymgate_middleware.reflection import ReflectionSettings
from nymgate_middleware.routing.candidate import Price


class RedactionSettings(InstanceRedaction, kw_only=True):
    allow_files: list[str] = []
    deny_files: dict[Category, list[str]] = {}
    sidecar_url: str | None = None
    sidecar_token: str | None = None
    spacy_pipelines: list[str] = []
    recognizers: list[str] = []
    timeout: Seconds = 10
    cache_mb: Count = 32


class Settings(Section):
    data_dir: str = "nymgate-data"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    server: ServerSettings = msgspec.field(default_factory=ServerSettings)
    storage: StorageSettings = msgspec.field(default_factory=StorageSettings)
    limits: LimitSettings = msgspec.field(default_factory=LimitSettings)
    budgets: BudgetSettings = msgspec.field(default_factory=BudgetSettings)
    usage: UsageSettings = msgspec.field(default_factory=UsageSettings)
    audit: AuditSettings = msgspec.field(default_factory=AuditSettings)
    cache: CacheSettings = msgspec.field(default_factory=CacheSettings)
    events: EventSettings = msgspec.field(default_factory=EventSettings)
    webhooks: WebhookSettings = msgspec.field(default_factory=WebhookSettings)
    providers: dict[str, ProviderSettings] = {}
    prices: dict[str, Price] = {}
    models: dict[str, ModelSettings] = {}
    routing: RoutingSettings = msgspec.field(default_factory=RoutingSettings)
    tiers: Tiers = {}
    presets: dict[str, Tiers] = {}
    tasks: dict[str, ChainNames] = {}
    aliases: dict[str, Alias] = {}
    rules: dict[str, ChainNames] = {}
    plugins: dict[str, dict[str, Any]] = {}
    chat: ChatSettings = msgspec.field(default_factory=ChatSettings)
    channels: dict[str, ChannelSettings] = {}
    sessions: SessionSettings = msgspec.field(default_factory=SessionSettings)
    memory: MemorySettings = msgspec.field(default_factory=MemorySettings)
    reflection: ReflectionSettings = msgspec.field(default_factory=ReflectionSettings)
    redaction: RedactionSettings = msgspec.field(default_factory=RedactionSettings)

    @property
    def data_path(self) -> Path:
        return Path(self.data_dir).expanduser()

    def __post_init__(self) -> None:
        # A model that a tier names is as fixed as one in its provider's own list.
        for chain in self.tiers.values():
            for prefix, _, model in (name.partition("/") for name in chain):
                listed = self.providers[prefix].models if prefix in self.providers else None
                if listed is not None and model and model not in listed:
                    listed.append(model)
