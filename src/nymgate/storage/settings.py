"""The `[storage]` table."""

from nymgate.config.section import Count, Section


class StorageSettings(Section):
    redis_url: str | None = None
    # OpenAI keeps a stored response for 30 days.
    record_days: Count = 30
