"""The audit log's table. It names tenants and keys without a constraint, as it outlives them."""

import sqlalchemy as sa

from nymgate.storage.schema import metadata

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("created_at", sa.BigInteger, nullable=False, index=True),
    sa.Column("tenant_id", sa.String),
    # The caller had no admin key.
    sa.Column("outsider", sa.Boolean, nullable=False),
    sa.Column("entry", sa.JSON, nullable=False),
    sa.Index("audit_by_outsider", "outsider", "id"),
    sa.Index("audit_by_tenant", "tenant_id", "id"),
)
