"""Tenants."""

import time
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
import sqlalchemy as sa

from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page, new_id
from nymgate.storage.revision import Revision
from nymgate.storage.schema import records, tenants
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.quota.limits import NO_LIMITS, Limits
from nymgate_middleware.redaction.settings import TenantRedaction
from nymgate_middleware.switches import TenantCache, TenantCapture

DEFAULT_TENANT = "default"

# No control characters, and no space at either end.
Name = Annotated[
    str,
    msgspec.Meta(
        max_length=128, pattern=r"^[^\s\x00-\x1f\x7f]([^\x00-\x1f\x7f]*[^\s\x00-\x1f\x7f])?\Z"
    ),
]


class TenantFields(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """What root can set. All but the name and status are stored as one encrypted document."""

    name: Name
    status: Literal["active", "suspended"] = "active"
    # Only local or trusted providers are called for it.
    privacy_mode: bool = False
    limits: Limits = NO_LIMITS
    # Null leaves it to each request's header.
    cache: bool | TenantCache | None = None
    debug_capture: bool | TenantCapture = False
    redaction: TenantRedaction = msgspec.field(default_factory=TenantRedaction)


class Tenant(TenantFields, kw_only=True):
    id: str
    created_at: int
    object: Literal["tenant"] = "tenant"


_COLUMNS = ("id", "name", "status", "created_at")
_BY_ID = sa.select(tenants).where(tenants.c.id.in_(sa.bindparam("ids", expanding=True)))
_DECODED_KEPT = 20_000


class Tenants:
    def __init__(self, database: Database, revision: Revision) -> None:
        self._database = database
        self._revision = revision
        # So that all of a tenant's keys share one copy of its settings.
        self._shared = lru_cache(_DECODED_KEPT)(self._tenant)

    async def create(self, fields: TenantFields) -> Tenant:
        given = msgspec.structs.asdict(fields)
        tenant = Tenant(id=new_id("ten"), created_at=int(time.time()), **given)
        await self._database.run(lambda db: self._write(db, tenants.insert(), tenant))
        return tenant

    async def get(self, id_or_name: str) -> Tenant:
        return await self._database.run(lambda db: self.read(db, id_or_name))

    async def get_or_create(self, name: str) -> Tenant:
        try:
            return await self.get(name)
        except GatewayError:
            return await self.create(TenantFields(name=name))

    async def named_or_default(self, id_or_name: str | None = None) -> Tenant:
        """Only the default tenant is made if it is missing."""
        return await (self.get(id_or_name) if id_or_name else self.get_or_create(DEFAULT_TENANT))

    async def list(self, cursor: Cursor) -> Page[Tenant]:
        query = cursor.applied(sa.select(tenants), tenants.c.id)
        rows = await self._database.run(lambda db: db.execute(query).all())
        return cursor.page([self._tenant(row) for row in rows])

    async def update(self, id_or_name: str, change: Callable[[Tenant], TenantFields]) -> Tenant:
        tenant_id = (await self.get(id_or_name)).id

        def write(db: sa.Connection) -> Tenant:
            old = self.read(db, tenant_id)
            tenant = msgspec.structs.replace(old, **msgspec.structs.asdict(change(old)))
            self._write(db, tenants.update().where(tenants.c.id == tenant.id), tenant)
            return tenant

        return await self._revision.change(write, tenant_id)

    async def delete(self, tenant_id: str) -> None:
        def write(db: sa.Connection) -> None:
            db.execute(tenants.delete().where(tenants.c.id == tenant_id))
            # An empty record only says that an id is taken, which stays true.
            owned = (records.c.tenant_id == tenant_id) & (records.c.value != b"")
            db.execute(records.delete().where(owned))

        await self._revision.change(write, tenant_id)

    def read(self, db: sa.Connection, id_or_name: str) -> Tenant:
        if id_or_name.isprintable():
            if tenant := self.read_many(db, [id_or_name]).get(id_or_name):
                return tenant
            if row := db.execute(sa.select(tenants).filter_by(name=id_or_name)).first():
                return self._tenant(row)
        raise no_such_tenant()

    def read_many(self, db: sa.Connection, ids: Collection[str]) -> dict[str, Tenant]:
        rows = db.execute(_BY_ID, {"ids": list(ids)}) if ids else ()
        return {row.id: self._shared(row) for row in rows}

    def _tenant(self, row: sa.Row[Any]) -> Tenant:
        settings = msgspec.json.decode(self._database.keyring.open(row.settings, row.id.encode()))
        return msgspec.convert(settings | {name: getattr(row, name) for name in _COLUMNS}, Tenant)

    def _write(self, db: sa.Connection, statement: sa.Insert | sa.Update, tenant: Tenant) -> None:
        settings = msgspec.to_builtins(tenant)
        columns = {name: settings.pop(name) for name in _COLUMNS}
        sealed = self._database.keyring.seal(msgspec.json.encode(settings), tenant.id.encode())
        try:
            db.execute(statement.values(settings=sealed, **columns))
        except sa.exc.IntegrityError:
            raise GatewayError(
                "conflict", "A tenant has that name already.", param="name"
            ) from None


def no_such_tenant() -> GatewayError:
    return GatewayError("resource_not_found", "There is no such tenant.")
