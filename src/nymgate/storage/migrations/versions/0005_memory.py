"""Past conversations and long-term entries."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "memory_owners",
        sa.Column(
            "tenant_id",
            sa.String,
            sa.ForeignKey("tenants.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("user_hash", sa.String, primary_key=True),
        sa.Column("key_hash", sa.String, primary_key=True),
        sa.Column("version", sa.BigInteger, nullable=False),
    )
    owner = "tenant_id", "user_hash", "key_hash"
    op.create_table(
        "memories",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column(
            "tenant_id", sa.String, sa.ForeignKey("tenants.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("user_hash", sa.String, nullable=False),
        sa.Column("key_hash", sa.String, nullable=False),
        sa.Column("session_hash", sa.String),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("importance", sa.Double, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger, index=True),
        sa.Column("digest", sa.LargeBinary, nullable=False, index=True),
        sa.Column("tags", sa.String, nullable=False),
        sa.Column("space", sa.String, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Column("words", sa.LargeBinary, nullable=False),
        sa.Column("vector", sa.LargeBinary),
        sa.Index("memories_by_tenant", "tenant_id", "id"),
        sa.Index("memories_by_version", *owner, "version"),
        sa.Index("memories_by_space", *owner, "space"),
    )
