"""Usage rows and quotas."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "usage",
        sa.Column("at", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("tenant_id", sa.String, nullable=False),
        sa.Column("key_id", sa.String, nullable=False),
        sa.Column("user_hash", sa.String),
        sa.Column("user_sealed", sa.LargeBinary),
        sa.Column("client_request_id", sa.String),
        sa.Column("parent_id", sa.String),
        sa.Column("route", sa.String, nullable=False),
        sa.Column("provider", sa.String, nullable=False),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("status", sa.Integer),
        sa.Column("requests", sa.Integer, nullable=False),
        *_counts("prompt_tokens", "completion_tokens"),
        *_counts("cached_tokens", "cache_write_tokens", "reasoning_tokens"),
        sa.Column("nanodollars", sa.BigInteger),
        sa.Column("estimated", sa.Boolean, nullable=False),
        sa.Column("cache_hit", sa.Boolean, nullable=False),
        sa.Column("latency_ms", sa.BigInteger),
        sa.Column("attempts", sa.String),
        sa.Column("redacted", sa.String),
        sa.Index("usage_by_tenant", "tenant_id", "at"),
        sqlite_with_rowid=False,
    )
    ranked = sa.text("dimension IN ('user', 'client_request_id')")
    op.create_table(
        "usage_totals",
        sa.Column("start", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("period", sa.String, primary_key=True),
        sa.Column("tenant_id", sa.String, primary_key=True),
        sa.Column("dimension", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("sealed", sa.LargeBinary),
        *_counts("requests", "prompt_tokens", "completion_tokens", "nanodollars"),
        *_counts("cached_tokens", "cache_write_tokens", "reasoning_tokens"),
        *_counts("estimated_requests", "unpriced_requests", "failed_requests", "cache_hits"),
        sa.Index(
            "usage_totals_by_cost",
            *("start", "period", "tenant_id", "dimension", "nanodollars", "prompt_tokens"),
            sqlite_where=ranked,
            postgresql_where=ranked,
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "quota_marks",
        sa.Column("start", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("name", sa.String, primary_key=True),
    )
    op.create_table(
        "quotas",
        sa.Column(
            "tenant_id",
            sa.String,
            sa.ForeignKey("tenants.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("document", sa.String, nullable=False),
    )


def _counts(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger, nullable=False) for name in names]
