"""Tenants' providers, aliases and routing rules."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "routing",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column(
            "tenant_id", sa.String, sa.ForeignKey("tenants.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("value", sa.JSON(none_as_null=True)),
        sa.Column("degraded", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Index("routing_by_name", "tenant_id", "kind", "name", unique=True),
    )
