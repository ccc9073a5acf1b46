"""Who tried to change what, and how it ended. An entry holds nothing of a request's body."""

import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any, Literal

import msgspec
import sqlalchemy as sa

from nymgate.audit.settings import AuditSettings
from nymgate.audit.tables import audit
from nymgate.storage.backlog import Backlog, beyond_newest, expiring
from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page, new_id

# Anyone who can reach the port can cause an outsider's entry, so these have limits of their own.
OUTSIDERS_KEPT = 10_000
OUTSIDERS_A_MINUTE = 300
_MAX_UNWRITTEN = 50_000


class AuditEntry(msgspec.Struct, kw_only=True):
    id: str = msgspec.field(default_factory=lambda: new_id("aud"))
    object: Literal["audit_entry"] = "audit_entry"
    created_at: int = msgspec.field(default_factory=lambda: int(time.time()))
    source: Literal["api", "cli"]
    action: str
    # The key's name, or for a command the operating system's user.
    actor: str | None = None
    key_id: str | None = None
    address: str | None = None
    request_id: str | None = None
    method: str | None = None
    path: str | None = None
    tenant_id: str | None = None
    resource_id: str | None = None
    status: int | None = None
    # The code of the refusal, and null for a write that was made.
    error: str | None = None
    # How many outsiders' attempts went unrecorded just before this one.
    skipped: int = 0


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.backlog = Backlog(database, self._write, _MAX_UNWRITTEN)
        self._minute = 0
        self._outsiders = 0
        self._skipped = 0

    async def record(self, entry: AuditEntry) -> None:
        self.backlog.add(_row(entry, outsider=False))
        await self.backlog.flush()

    def record_outsider(self, entry: AuditEntry) -> None:
        if (minute := entry.created_at // 60) != self._minute:
            self._minute, self._outsiders = minute, 0
        self._outsiders += 1
        if self._outsiders > OUTSIDERS_A_MINUTE:
            self._skipped += 1
            return
        entry.skipped, self._skipped = self._skipped, 0
        self.backlog.add(_row(entry, outsider=True))

    async def list(self, cursor: Cursor, tenant: str | None = None) -> Page[AuditEntry]:
        await self.backlog.flush()
        query = sa.select(audit.c.entry)
        if tenant:
            query = query.where(audit.c.tenant_id == tenant)
        query = cursor.applied(query, audit.c.id)
        entries = await self._database.run(lambda db: db.scalars(query).all())
        return cursor.page([msgspec.convert(entry, AuditEntry) for entry in entries])

    def _write(self, db: sa.Connection, rows: Sequence[dict[str, Any]]) -> None:
        db.execute(self._database.insert(audit).on_conflict_do_nothing(), rows)
        if any(row["outsider"] for row in rows):
            surplus = beyond_newest(audit, audit.c.outsider == sa.true(), OUTSIDERS_KEPT)
            db.execute(audit.delete().where(surplus))


def _row(entry: AuditEntry, *, outsider: bool) -> dict[str, Any]:
    return {
        "id": entry.id,
        "created_at": entry.created_at,
        "tenant_id": entry.tenant_id,
        "outsider": outsider,
        "entry": msgspec.to_builtins(entry),
    }


@contextlib.asynccontextmanager
async def audit_log(settings: AuditSettings, database: Database) -> AsyncIterator[AuditLog]:
    log = AuditLog(database)
    lifetime = settings.retention_days * 86_400
    async with (
        log.backlog.draining(),
        expiring(database, audit, lambda: audit.c.created_at < int(time.time()) - lifetime),
    ):
        yield log
