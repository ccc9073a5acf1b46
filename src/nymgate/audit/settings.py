"""The `[audit]` table."""

from nymgate.config.section import Count, Section


class AuditSettings(Section):
    retention_days: Count = 365
