"""Debug captures, encrypted in the store until they expire."""

import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import sqlalchemy as sa

from nymgate.captures.tables import captures
from nymgate.storage.backlog import Backlog, beyond_newest, expiring
from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page, new_id
from nymgate.storage.schema import tenants
from nymgate_middleware.capture import Sample

MAX_PER_TENANT = 1000
_MAX_UNWRITTEN = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class DebugCapture(Sample):
    id: str
    object: Literal["capture"] = "capture"
    tenant_id: str
    created_at: int
    expires_at: int


class Captures:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.backlog = Backlog(database, self._write, _MAX_UNWRITTEN)

    def keep(self, tenant: str, sample: Sample, seconds: int) -> None:
        now = int(time.time())
        row = {"id": new_id("cap"), "tenant_id": tenant, "expires_at": now + seconds}
        content = msgspec.json.encode({**msgspec.to_builtins(sample), **row, "created_at": now})
        self.backlog.add({**row, "content": content})

    async def list(self, tenant: str, cursor: Cursor) -> Page[DebugCapture]:
        await self.backlog.flush()
        query = sa.select(captures).where(captures.c.tenant_id == tenant, ~_expired())
        query = cursor.applied(query, captures.c.id)

        def read(db: sa.Connection) -> Page[DebugCapture]:
            return cursor.page([self._opened(row) for row in db.execute(query)])

        return await self._database.run(read)

    async def clear(self, tenant: str) -> None:
        await self.backlog.flush()
        delete = captures.delete().where(captures.c.tenant_id == tenant)
        await self._database.run(lambda db: db.execute(delete))

    def _opened(self, row: sa.Row[Any]) -> DebugCapture:
        content = self._database.keyring.open(row.content, row.id.encode())
        return msgspec.json.decode(content, type=DebugCapture)

    def _write(self, db: sa.Connection, batch: Sequence[dict[str, Any]]) -> None:
        # A tenant may have been deleted since its call.
        owners = sa.select(tenants.c.id).where(tenants.c.id.in_({r["tenant_id"] for r in batch}))
        seal = self._database.keyring.seal
        for tenant in db.scalars(owners.with_for_update(read=True)).all():
            rows = [
                {**row, "content": seal(row["content"], row["id"].encode())}
                for row in batch
                if row["tenant_id"] == tenant
            ]
            db.execute(self._database.insert(captures).on_conflict_do_nothing(), rows)
            surplus = beyond_newest(captures, captures.c.tenant_id == tenant, MAX_PER_TENANT)
            db.execute(captures.delete().where(surplus))


def _expired() -> sa.ColumnElement[bool]:
    return captures.c.expires_at <= int(time.time())


@contextlib.asynccontextmanager
async def kept_captures(database: Database) -> AsyncIterator[Captures]:
    kept = Captures(database)
    async with kept.backlog.draining(), expiring(database, captures, _expired):
        yield kept
