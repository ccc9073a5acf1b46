"""The audit log, events, webhooks, captures and cache flushes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("created_at", sa.BigInteger, nullable=False, index=True),
        sa.Column("tenant_id", sa.String),
        sa.Column("outsider", sa.Boolean, nullable=False),
        sa.Column("entry", sa.JSON, nullable=False),
        sa.Index("audit_by_outsider", "outsider", "id"),
        sa.Index("audit_by_tenant", "tenant_id", "id"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("tenant_id", sa.String),
        sa.Column("type", sa.String, nullable=False),
        sa.Column("subject", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False, index=True),
        sa.Index("events_by_tenant", "tenant_id", "id"),
        sa.Index("events_by_subject", "subject", "id"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("tenant_id", sa.String, _part_of("tenants"), nullable=False, index=True),
        sa.Column("events", sa.JSON, nullable=False),
        sa.Column("target", sa.LargeBinary, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "deliveries",
        sa.Column("webhook_id", sa.String, _part_of("webhooks"), primary_key=True),
        sa.Column("event_id", sa.String, _part_of("events"), primary_key=True, index=True),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double, index=True),
        sa.Column("last_error", sa.String),
    )
    op.create_table(
        "captures",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("tenant_id", sa.String, _part_of("tenants"), nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False, index=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Index("captures_by_tenant", "tenant_id", "id"),
    )
    op.create_table(
        "cache_flushes",
        sa.Column("tenant_id", sa.String, _part_of("tenants"), primary_key=True),
        sa.Column("mark", sa.String, nullable=False),
    )


def _part_of(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
