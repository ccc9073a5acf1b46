"""Usage rows, their running totals, and quotas."""

import sqlalchemy as sa

from nymgate.storage.schema import metadata

# The columns of `meter.row.Row`, in its order. The key starts with the time, so writes append.
usage = sa.Table(
    "usage",
    metadata,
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
    sa.Column("prompt_tokens", sa.BigInteger, nullable=False),
    sa.Column("completion_tokens", sa.BigInteger, nullable=False),
    sa.Column("cached_tokens", sa.BigInteger, nullable=False),
    sa.Column("cache_write_tokens", sa.BigInteger, nullable=False),
    sa.Column("reasoning_tokens", sa.BigInteger, nullable=False),
    sa.Column("nanodollars", sa.BigInteger),
    sa.Column("estimated", sa.Boolean, nullable=False),
    sa.Column("cache_hit", sa.Boolean, nullable=False),
    sa.Column("latency_ms", sa.BigInteger),
    sa.Column("attempts", sa.String),
    sa.Column("redacted", sa.String),
    sa.Index("usage_by_tenant", "tenant_id", "at"),
    sqlite_with_rowid=False,
)

ACCOUNT = ("start", "period", "tenant_id", "dimension", "name")
MEASURES = (
    "requests",
    "prompt_tokens",
    "completion_tokens",
    "nanodollars",
    "cached_tokens",
    "cache_write_tokens",
    "reasoning_tokens",
    "estimated_requests",
    "unpriced_requests",
    "failed_requests",
    "cache_hits",
)
# Callers choose these names, so a window may hold millions, and only they are kept in order.
# SQLite uses a partial index only for a query that repeats its condition to the letter.
RANKED = sa.text("dimension IN ('user', 'client_request_id')")

# Written in the same transaction as the rows, so that no report has to read those.
totals = sa.Table(
    "usage_totals",
    metadata,
    sa.Column("start", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("period", sa.String, primary_key=True),
    # Empty for the sum over all tenants.
    sa.Column("tenant_id", sa.String, primary_key=True),
    sa.Column("dimension", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    # The end user whose hash is the name.
    sa.Column("sealed", sa.LargeBinary),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in MEASURES),
    sa.Index(
        "usage_totals_by_cost",
        *("start", "period", "tenant_id", "dimension", "nanodollars", "prompt_tokens"),
        sqlite_where=RANKED,
        postgresql_where=RANKED,
    ),
    sqlite_with_rowid=False,
)

# The thresholds and caps that an event has been emitted for.
marks = sa.Table(
    "quota_marks",
    metadata,
    sa.Column("start", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("name", sa.String, primary_key=True),
)

quotas = sa.Table(
    "quotas",
    metadata,
    sa.Column("tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE"), primary_key=True),
    # "tenant", "user", a key's id, or that with "/limits".
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("document", sa.String, nullable=False),
)
