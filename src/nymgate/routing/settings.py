"""What the configuration and the admin plane can say about routing."""

from typing import Annotated, Literal

import msgspec

from nymgate.config.section import Count, Seconds, Section
from nymgate.providers.settings import ProviderSettings, Tier
from nymgate_middleware.routing.candidate import Capability, Price
from nymgate_middleware.routing.settings import FailoverSettings

ModelName = Annotated[str, msgspec.Meta(pattern=r"^[\x21-\x7e]{1,256}\Z")]
ChainNames = Annotated[list[ModelName], msgspec.Meta(min_length=1, max_length=16)]
Tiers = dict[Tier, list[str]]


class RoutingSettings(FailoverSettings, kw_only=True):
    preset: str | None = None
    privacy_mode: bool = False
    catalog_refresh: Seconds = 300
    # The folder whose files tenants' own providers may take their keys from.
    key_dir: str | None = None


class ModelSettings(Section):
    """What a provider's list leaves out, or gets wrong."""

    context_window: Count | None = None
    max_output: Count | None = None
    capabilities: frozenset[Capability] | None = None


class Alias(Section):
    """One model, or what to look for in the catalogue. With both, the search stands in reserve."""

    pin: ModelName | None = None
    capabilities: list[Capability] = []
    min_context_window: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None
    provider_preference: Annotated[list[ModelName], msgspec.Meta(max_length=16)] = []
    cost_tier: Literal["cheapest", "balanced", "best"] | None = None

    @property
    def searches(self) -> bool:
        criteria = self.capabilities or self.min_context_window or self.provider_preference
        return self.pin is None or bool(criteria or self.cost_tier)


class Rule(Section):
    # A name, or a shell-style pattern.
    match: ModelName
    chain: ChainNames


class OwnProvider(ProviderSettings, kw_only=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}\Z")]
    # By model.
    prices: dict[ModelName, Price] = {}
