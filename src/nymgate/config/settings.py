"""Every setting, with its default."""

from typing import Annotated, Literal

import msgspec

from nymgate.config.section import Count, Seconds, Section
from nymgate.providers.settings import ProviderSettings, Tier
from nymgate_middleware.redaction.settings import Category, InstanceRedaction
from nymgate_middleware.routing.candidate import Price


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 8080
    metrics_token: str | None = None


class StorageSettings(Section):
    # OpenAI keeps a stored response for 30 days.
    record_days: Count = 30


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
    providers: dict[str, ProviderSettings] = {}
    prices: dict[str, Price] = {}
    tiers: dict[Tier, list[str]] = {}
    redaction: RedactionSettings = msgspec.field(default_factory=RedactionSettings)
