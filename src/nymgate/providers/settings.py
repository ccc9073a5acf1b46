"""What an operator says about one provider."""

from typing import Literal

from nymgate.config.section import Seconds, Section

Tier = Literal["pipeline", "answer", "embeddings"]
ApiName = Literal["chat", "responses", "messages", "embeddings", "completions", "moderations"]


class ProviderSettings(Section, kw_only=True):
    """What is left unset follows the kind."""

    kind: str
    base_url: str | None = None
    keys: list[str] = []
    trusted: bool = False
    models: list[str] | None = None
    # The APIs that it speaks itself. Calls to the others are translated.
    apis: list[ApiName] | None = None
    # The longest wait for a whole answer, and the longest silence in a stream.
    timeout: Seconds | None = None
    stall_timeout: Seconds | None = None
    tier_timeouts: dict[Tier, Seconds] = {}
