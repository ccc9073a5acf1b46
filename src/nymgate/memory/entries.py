"""Past conversations and long-term entries, encrypted in the store."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from nymgate.memory.address import Address, address_of
from nymgate.memory.shapes import MemoryEntry, Stored
from nymgate.memory.tables import at, columns_of, memories, owners
from nymgate.memory.words import keyed_words
from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page
from nymgate.storage.tenants import no_such_tenant

Condition = sa.ColumnElement[bool]

# Entries in one call for embeddings. Text Embeddings Inference takes no more by default.
BATCH = 32

_CONTENT = sa.select(memories.c.id, memories.c.space, memories.c.content)
_stored = msgspec.msgpack.Decoder(Stored)


class Indexed(NamedTuple):
    """What a search needs of an entry."""

    id: str
    version: int
    importance: float
    words: bytes
    space: str
    vector: bytes | None


class Entries:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._keyring = database.keyring

    def tagged(self, tenant: str, tag: str) -> Condition:
        return memories.c.tags.contains(self._tag(tenant, tag))

    async def add(self, owner: Address, added: Sequence[Stored]) -> list[str]:
        """Gives the ids of the entries that these repeat, for the caller to remove."""

        def write(db: sa.Connection) -> list[str]:
            rows = {row["digest"]: row for row in (self._row(owner, one) for one in added)}
            version = self._advance(db, owner)
            repeated = db.scalars(sa.select(memories.c.id).where(memories.c.digest.in_(rows))).all()
            db.execute(memories.insert().values(version=version), list(rows.values()))
            return list(repeated)

        return await self._database.run(write)

    async def set_vectors(
        self, owner: Address, space: str, vectors: Mapping[str, bytes | None]
    ) -> set[str]:
        """Gives the ids that have been erased meanwhile."""

        def write(db: sa.Connection) -> set[str]:
            left = set(db.scalars(sa.select(memories.c.id).where(memories.c.id.in_(vectors))))
            if left:
                update = memories.update().where(memories.c.id == sa.bindparam("entry"))
                rows = [{"entry": id, "vector": self._sealed(id, vectors[id])} for id in left]
                db.execute(update.values(space=space, version=self._advance(db, owner)), rows)
            return vectors.keys() - left

        return await self._database.run(write)

    async def since(self, owner: Address, version: int) -> list[Indexed]:
        query = sa.select(*(memories.c[name] for name in Indexed._fields))
        query = query.where(at(owner), memories.c.version > version)

        def read(db: sa.Connection) -> list[Indexed]:
            opened = self._keyring.open
            return [
                Indexed(
                    id,
                    changed,
                    importance,
                    opened(words, id.encode()),
                    space,
                    vector and opened(vector, id.encode()),
                )
                for id, changed, importance, words, space, vector in db.execute(query)
            ]

        return await self._database.run(read)

    async def read(self, where: Condition) -> list[Stored]:
        return await self._read(_CONTENT.where(where))

    async def outside(self, owner: Address, space: str) -> list[Stored]:
        """A batch that lacks a vector in `space`, beginning with those that have none at all."""
        query = _CONTENT.where(at(owner), memories.c.space != space)
        return await self._read(query.order_by(memories.c.space).limit(BATCH))

    async def page(self, where: Condition, cursor: Cursor) -> Page[MemoryEntry]:
        found = await self._read(cursor.applied(_CONTENT.where(where), memories.c.id))
        return cursor.page([stored.entry for stored in found])

    async def count(self, where: Condition) -> int:
        query = sa.select(sa.func.count()).select_from(memories).where(where)
        return await self._database.run(lambda db: db.execute(query).scalar_one())

    async def ids(self, where: Condition, *, keep: int = 0) -> list[str]:
        """All but the `keep` that matter most: long-term first, then by importance, then newest."""
        order = memories.c.kind.desc(), memories.c.importance.desc(), memories.c.id.desc()
        query = sa.select(memories.c.id).where(where).order_by(*order).offset(keep)
        return await self._database.run(lambda db: list(db.scalars(query)))

    async def delete(self, ids: Sequence[str]) -> None:
        delete = memories.delete().where(memories.c.id.in_(ids))
        await self._database.run(lambda db: db.execute(delete))

    async def owners(self, within: Address | None = None) -> list[Address]:
        query = sa.select(owners.c.tenant_id, owners.c.key_hash, owners.c.user_hash)
        chosen = query.where(at(within.owner, owners)) if within else query
        return await self._database.run(lambda db: [Address(*row) for row in db.execute(chosen)])

    async def _read(self, query: sa.Select[Any]) -> list[Stored]:
        current = query.where(memories.c.expires_at.is_(None) | ~expired())
        return await self._database.run(lambda db: [self._opened(r) for r in db.execute(current)])

    def _opened(self, row: sa.Row[Any]) -> Stored:
        stored = _stored.decode(self._keyring.open(row.content, row.id.encode()))
        stored.entry.space = row.space or None
        return stored

    def _sealed(self, id: str, plain: bytes | None) -> bytes | None:
        return None if plain is None else self._keyring.seal(plain, id.encode())

    def _tag(self, tenant: str, tag: str) -> str:
        return self._keyring.digester("memory tag", tenant)(tag.casefold()).hex()

    def _row(self, owner: Address, stored: Stored) -> dict[str, Any]:
        entry = stored.entry
        scope = None if entry.shared else entry.session
        identity = msgspec.json.encode([owner, entry.kind, entry.role, scope, entry.text]).decode()
        return {
            **columns_of(owner),
            "id": entry.id,
            "session_hash": address_of(self._keyring, owner.tenant, session=entry.session).session,
            "kind": entry.kind,
            "importance": entry.importance,
            "created_at": entry.created_at,
            "expires_at": entry.expires_at,
            "digest": self._keyring.digester("memory entry")(identity),
            "tags": " ".join(self._tag(owner.tenant, tag) for tag in entry.tags),
            "space": "",
            "content": self._sealed(entry.id, msgspec.msgpack.encode(stored)),
            "words": self._sealed(
                entry.id, keyed_words(self._keyring, owner, " ".join([entry.text, *entry.tags]))
            ),
        }

    def _advance(self, db: sa.Connection, owner: Address) -> int:
        """Locks the owner's row, so that versions become visible in order."""
        insert = self._database.insert(owners).values(version=1, **columns_of(owner))
        upsert = insert.on_conflict_do_update(
            index_elements=list(owners.primary_key), set_={"version": owners.c.version + 1}
        )
        try:
            version: int = db.execute(upsert.returning(owners.c.version)).scalar_one()
        except sa.exc.IntegrityError:
            raise no_such_tenant() from None
        return version


def expired() -> Condition:
    return memories.c.expires_at <= int(time.time())
