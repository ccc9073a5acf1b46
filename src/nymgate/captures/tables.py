"""The table of debug captures."""

import sqlalchemy as sa

from nymgate.storage.schema import metadata

captures = sa.Table(
    "captures",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE"), nullable=False),
    sa.Column("expires_at", sa.BigInteger, nullable=False, index=True),
    # Encrypted, since what redaction does not cover is still the tenant's text.
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Index("captures_by_tenant", "tenant_id", "id"),
)
