"""The tables of memory. Users, key names and sessions stand in them as keyed digests."""

import sqlalchemy as sa

from nymgate.memory.address import Address
from nymgate.storage.schema import metadata

_OWNER = "tenant_id", "user_hash", "key_hash"

owners = sa.Table(
    "memory_owners",
    metadata,
    sa.Column("tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("user_hash", sa.String, primary_key=True),
    sa.Column("key_hash", sa.String, primary_key=True),
    # Rises with each write, in the order of their commits.
    sa.Column("version", sa.BigInteger, nullable=False),
)

memories = sa.Table(
    "memories",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE"), nullable=False),
    sa.Column("user_hash", sa.String, nullable=False),
    sa.Column("key_hash", sa.String, nullable=False),
    sa.Column("session_hash", sa.String),
    # The owner's, when the row last changed.
    sa.Column("version", sa.BigInteger, nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("importance", sa.Double, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("expires_at", sa.BigInteger, index=True),
    # Of the owner and the text, so that what is said again replaces itself.
    sa.Column("digest", sa.LargeBinary, nullable=False, index=True),
    # Keyed digests, with spaces between.
    sa.Column("tags", sa.String, nullable=False),
    # That of its vector. Empty until it has one.
    sa.Column("space", sa.String, nullable=False),
    # These three are encrypted. The vector is NULL where Qdrant holds it.
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Column("words", sa.LargeBinary, nullable=False),
    sa.Column("vector", sa.LargeBinary),
    sa.Index("memories_by_tenant", "tenant_id", "id"),
    sa.Index("memories_by_version", *_OWNER, "version"),
    sa.Index("memories_by_space", *_OWNER, "space"),
)


def columns_of(address: Address) -> dict[str, str]:
    names = "tenant_id", "key_hash", "user_hash", "session_hash"
    return {name: part for name, part in zip(names, address, strict=True) if part is not None}


def at(address: Address, table: sa.Table = memories) -> sa.ColumnElement[bool]:
    return sa.and_(*(table.c[name] == part for name, part in columns_of(address).items()))
