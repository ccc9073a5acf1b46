"""The tables as the newest migration leaves them. Times are seconds since the epoch."""

import sqlalchemy as sa

metadata = sa.MetaData()

meta = sa.Table(
    "meta",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("value", sa.String, nullable=False),
)

tenants = sa.Table(
    "tenants",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("name", sa.String, nullable=False, unique=True),
    sa.Column("status", sa.String, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    # Encrypted JSON, since a deny-list is made of the very terms that must not be seen.
    sa.Column("settings", sa.LargeBinary, nullable=False),
)

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    # NULL for root.
    sa.Column("tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE")),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("plane", sa.String, nullable=False),
    sa.Column("prefix", sa.String, nullable=False),
    sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("expires_at", sa.Double),
    sa.Column("revoked_at", sa.BigInteger),
    sa.Column("models", sa.JSON(none_as_null=True)),
    # Encrypted.
    sa.Column("end_user", sa.LargeBinary),
    sa.Index("keys_by_tenant", "tenant_id", "id"),
    sa.Index("keys_by_plane", "plane", "id"),
)

records = sa.Table(
    "records",
    metadata,
    sa.Column("key", sa.LargeBinary, primary_key=True),
    sa.Column("tenant_id", sa.String, nullable=False),
    sa.Column("value", sa.LargeBinary, nullable=False),
    sa.Column("expires_at", sa.BigInteger, nullable=False, index=True),
)
