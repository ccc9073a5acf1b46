"""The `[cache]` table."""

from nymgate.config.section import Count, Seconds, Section


class CacheSettings(Section):
    # For all tenants together, in each worker.
    size_mb: Count = 64
    ttl_seconds: Seconds = 3600
