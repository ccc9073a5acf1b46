"""The `[sessions]` and `[memory]` tables."""

from typing import Annotated

import msgspec

from nymgate.config.section import Count, Seconds, Section

Days = Annotated[float, msgspec.Meta(gt=0, le=36_500)]


class SessionSettings(Section):
    # Since the session's last turn.
    ttl_seconds: Annotated[int, msgspec.Meta(ge=1, le=365 * 86_400)] = 86_400
    max_turns: Annotated[int, msgspec.Meta(ge=2, le=1000)] = 100
    # For all sessions together, unless Redis holds them.
    size_mb: Count = 32


class QdrantSettings(Section):
    url: str
    api_key: str | None = None
    # The start of each collection's name.
    prefix: Annotated[str, msgspec.Meta(pattern=r"^[a-z][a-z0-9_]{0,40}\Z")] = "nymgate"
    # Inside the operator's boundary, as for a provider.
    trusted: bool = False


class MemorySettings(Section):
    enabled: bool = False
    # For all that is recalled into one call.
    max_tokens: Annotated[int, msgspec.Meta(ge=100, le=100_000)] = 2000
    # Search results in one call.
    max_results: Annotated[int, msgspec.Meta(ge=1, le=100)] = 8
    # For each owner. Beyond it, the least important and oldest go.
    max_entries: Count = 20_000
    conversation_days: Days = 90
    # For embedding the question. After it, the search is by words alone.
    timeout: Seconds = 3
    # For the vectors that each process holds.
    cache_mb: Count = 128
    qdrant: QdrantSettings | None = None
