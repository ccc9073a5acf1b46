"""Tenants' own providers, aliases, routing rules and presets."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
import sqlalchemy as sa

from nymgate.routing.settings import Alias, OwnProvider, Rule
from nymgate.storage.pages import Cursor, new_id
from nymgate.storage.schema import meta, metadata
from nymgate.storage.store import Store
from nymgate_middleware.errors import GatewayError

T = TypeVar("T")
Kind = Literal["provider", "alias", "rule", "preset"]

MAX_PER_KIND = 500
_REFRESH_MARK = "catalog_refresh"

routing = sa.Table(
    "routing",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE"), nullable=False),
    sa.Column("kind", sa.String, nullable=False),
    # For a rule, its `match`.
    sa.Column("name", sa.String, nullable=False),
    # NULL hides an alias that the tenant would otherwise start with.
    sa.Column("value", sa.JSON(none_as_null=True)),
    # Whether its being degraded has been announced.
    sa.Column("degraded", sa.Boolean, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Index("routing_by_name", "tenant_id", "kind", "name", unique=True),
)


class Entry(NamedTuple):
    id: str
    name: str
    value: Any
    created_at: int


@dataclass
class OwnRouting:
    privacy_mode: bool = False
    preset: str = ""
    providers: dict[str, OwnProvider] = field(default_factory=dict)
    aliases: dict[str, Alias | None] = field(default_factory=dict)
    rules: dict[str, list[str]] = field(default_factory=dict)


_ENTRIES = sa.select(*(routing.c[name] for name in Entry._fields))
_OF_TENANT = sa.select(routing).filter_by(tenant_id=sa.bindparam("tenant")).order_by(routing.c.id)


class StoredRouting:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database

    async def load(self, tenant_id: str) -> OwnRouting:
        """Raises resource_not_found for a tenant that is gone."""

        def read(db: sa.Connection) -> OwnRouting:
            own = OwnRouting(self._store.tenants.read(db, tenant_id).privacy_mode)
            for row in db.execute(_OF_TENANT, {"tenant": tenant_id}):
                if row.kind == "provider":
                    own.providers[row.name] = msgspec.convert(row.value, OwnProvider)
                elif row.kind == "alias":
                    own.aliases[row.name] = row.value and msgspec.convert(row.value, Alias)
                elif row.kind == "rule":
                    own.rules[row.name] = msgspec.convert(row.value, Rule).chain
                else:
                    own.preset = row.value
            return own

        return await self._database.run(read)

    async def tenants(self) -> list[str]:
        """Those that have anything here."""
        query = sa.select(routing.c.tenant_id).distinct()
        return await self._database.run(lambda db: list(db.scalars(query)))

    async def entries(self, tenant_id: str, kind: Kind, cursor: Cursor) -> list[Entry]:
        query = cursor.applied(_ENTRIES.where(_of(tenant_id, kind)), routing.c.id)
        rows = await self._database.run(lambda db: db.execute(query).all())
        return [Entry._make(row) for row in rows]

    async def put(self, tenant_id: str, kind: Kind, name: str, value: Any) -> Entry:
        def write(db: sa.Connection) -> Entry:
            old = _find(db, tenant_id, kind, routing.c.name, name)
            return _update(db, old, value) if old else _add(db, tenant_id, kind, name, value)

        return await self._change(tenant_id, write)

    async def add(self, tenant_id: str, kind: Kind, name: str, value: Any) -> Entry:
        return await self._change(tenant_id, lambda db: _add(db, tenant_id, kind, name, value))

    async def update(
        self, tenant_id: str, kind: Kind, which: str, change: Callable[[Entry], Any]
    ) -> Entry:
        def write(db: sa.Connection) -> Entry:
            old = _get(db, tenant_id, kind, which)
            return _update(db, old, change(old))

        return await self._change(tenant_id, write)

    async def delete(self, tenant_id: str, kind: Kind, which: str) -> None:
        def write(db: sa.Connection) -> None:
            db.execute(routing.delete().where(routing.c.id == _get(db, tenant_id, kind, which).id))

        await self._change(tenant_id, write)

    async def mark_degraded(
        self, tenant_id: str, degraded: set[tuple[str, str]]
    ) -> list[tuple[str, str]]:
        """Gives the kind and name of those that no process had marked before."""

        def write(db: sa.Connection) -> list[tuple[str, str]]:
            fresh = []
            for row in db.execute(sa.select(routing).where(routing.c.tenant_id == tenant_id)).all():
                if row.degraded != (now := (row.kind, row.name) in degraded):
                    unchanged = (routing.c.id == row.id) & (routing.c.degraded == row.degraded)
                    update = routing.update().where(unchanged).values(degraded=now)
                    if db.execute(update).rowcount and now:
                        fresh.append((row.kind, row.name))
            return fresh

        return await self._database.run(write)

    async def ask_for_refresh(self) -> str:
        """Leaves a new mark, on seeing which every other process refreshes its catalogue."""
        mark = secrets.token_hex(8)
        upsert = self._database.upsert(meta, name=_REFRESH_MARK, value=mark)
        await self._store.revision.change(lambda db: db.execute(upsert), _REFRESH_MARK)
        return mark

    async def refresh_mark(self) -> str | None:
        query = sa.select(meta.c.value).where(meta.c.name == _REFRESH_MARK)
        mark: str | None = await self._database.run(lambda db: db.scalar(query))
        return mark

    async def _change(self, tenant_id: str, work: Callable[[sa.Connection], T]) -> T:
        def write(db: sa.Connection) -> T:
            self._store.tenants.read(db, tenant_id)  # which may have been deleted meanwhile
            return work(db)

        return await self._store.revision.change(write, tenant_id)


def _of(tenant_id: str, kind: Kind) -> sa.ColumnElement[bool]:
    return (routing.c.tenant_id == tenant_id) & (routing.c.kind == kind)


def _find(
    db: sa.Connection, tenant_id: str, kind: Kind, column: sa.ColumnElement[str], value: str
) -> Entry | None:
    query = _ENTRIES.where(_of(tenant_id, kind) & (column == value))
    row = db.execute(query).first() if value.isprintable() else None
    return Entry._make(row) if row else None


def _get(db: sa.Connection, tenant_id: str, kind: Kind, id_or_name: str) -> Entry:
    for column in (routing.c.id, routing.c.name):
        if entry := _find(db, tenant_id, kind, column, id_or_name):
            return entry
    raise GatewayError("resource_not_found", f"This tenant has no such {kind}.")


def _add(db: sa.Connection, tenant_id: str, kind: Kind, name: str, value: Any) -> Entry:
    if _find(db, tenant_id, kind, routing.c.name, name):
        raise GatewayError("conflict", f"This tenant has a {kind} of that name.", param="name")
    if (db.scalar(sa.select(sa.func.count()).where(_of(tenant_id, kind))) or 0) >= MAX_PER_KIND:
        raise GatewayError("conflict", f"A tenant may have {MAX_PER_KIND} of these. Delete one.")
    entry = Entry(new_id(kind), name, _as_json(value), int(time.time()))
    row = {**entry._asdict(), "tenant_id": tenant_id, "kind": kind, "degraded": False}
    db.execute(routing.insert().values(row))
    return entry


def _update(db: sa.Connection, old: Entry, value: Any) -> Entry:
    entry = old._replace(value=_as_json(value))
    db.execute(routing.update().where(routing.c.id == old.id).values(value=entry.value))
    return entry


def _as_json(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
