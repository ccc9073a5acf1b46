"""The `[events]` and `[webhooks]` tables."""

import msgspec

from nymgate.config.section import Count, Seconds, Section


class EventSettings(Section):
    retention_days: Count = 30


class WebhookSettings(Section):
    # Addresses, networks and host names that a webhook may reach although they are not public.
    allow: list[str] = []
    timeout: Seconds = 15
    # The waits between attempts, in seconds.
    retry_after: list[Seconds] = msgspec.field(
        default_factory=lambda: [1, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 86_400]
    )
