"""The tables of events, webhooks and the outbox."""

import sqlalchemy as sa

from nymgate.storage.schema import metadata

events = sa.Table(
    "events",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    # NULL for an event that concerns every tenant.
    sa.Column("tenant_id", sa.String),
    sa.Column("type", sa.String, nullable=False),
    # A digest of what changed state, the same in every replica that notices.
    sa.Column("subject", sa.LargeBinary, nullable=False),
    sa.Column("data", sa.JSON, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False, index=True),
    sa.Index("events_by_tenant", "tenant_id", "id"),
    sa.Index("events_by_subject", "subject", "id"),
)

webhooks = sa.Table(
    "webhooks",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column(
        "tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    sa.Column("events", sa.JSON, nullable=False),
    # The URL, which often holds a token, and the signing secret. Encrypted.
    sa.Column("target", sa.LargeBinary, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
)

deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("webhook_id", sa.ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
    sa.Column(
        "event_id", sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True, index=True
    ),
    sa.Column("status", sa.String, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    # NULL once it is delivered or given up.
    sa.Column("due_at", sa.Double, index=True),
    sa.Column("last_error", sa.String),
)
