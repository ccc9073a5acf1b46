"""The quotas of tenants, keys and end users, and the limits of keys."""

from typing import TypeVar

import msgspec
import sqlalchemy as sa

from nymgate.accounting.tables import quotas
from nymgate.storage.database import Database
from nymgate.storage.revision import Revision
from nymgate.storage.tenants import Tenant, no_such_tenant
from nymgate_middleware.allowance import Allowance
from nymgate_middleware.budget.caps import Ceiling, Holder, Mode, Quota, ceilings_of
from nymgate_middleware.quota.limits import Limits

T = TypeVar("T", Quota, Limits)


def limits_name(key_id: str) -> str:
    return f"{key_id}/limits"


class Allowances:
    """Each document has a name within its tenant: "tenant", "user", a key's id or `limits_name`."""

    def __init__(self, database: Database, revision: Revision, mode: Mode) -> None:
        self._database = database
        self._revision = revision
        self._mode = mode

    async def get(self, tenant_id: str, name: str, kind: type[T]) -> T:
        """An empty one if none is set."""
        found = await self._database.run(lambda db: _documents(db, tenant_id, [name]))
        return msgspec.json.decode(found[name], type=kind)

    async def put(self, tenant_id: str, name: str, document: T) -> T:
        value = {"document": msgspec.json.encode(document).decode()}
        insert = self._database.insert(quotas).values(tenant_id=tenant_id, name=name, **value)
        upsert = insert.on_conflict_do_update(index_elements=["tenant_id", "name"], set_=value)
        try:
            await self._revision.change(lambda db: db.execute(upsert))
        except sa.exc.IntegrityError:
            raise no_such_tenant() from None
        return document

    async def delete(self, tenant_id: str, name: str) -> None:
        delete = quotas.delete().filter_by(tenant_id=tenant_id, name=name)
        await self._revision.change(lambda db: db.execute(delete))

    async def ceilings(self, tenant_id: str, key_id: str | None = None) -> tuple[Ceiling, ...]:
        """Those of the tenant itself, or of one of its keys."""
        quota = await self.get(tenant_id, key_id or "tenant", Quota)
        return self._ceilings("key" if key_id else "tenant", quota)

    def read(self, db: sa.Connection, tenant: Tenant, key_id: str) -> Allowance:
        names: dict[Holder, str] = {"tenant": "tenant", "key": key_id, "user": "user"}
        found = _documents(db, tenant.id, [*names.values(), limits_name(key_id)])
        ceilings = [
            ceiling
            for holder, name in names.items()
            for ceiling in self._ceilings(holder, msgspec.json.decode(found[name], type=Quota))
        ]
        key_limits = msgspec.json.decode(found[limits_name(key_id)], type=Limits)
        return Allowance(tenant.limits, key_limits, tuple(ceilings))

    def _ceilings(self, holder: Holder, quota: Quota) -> tuple[Ceiling, ...]:
        if self._mode == "observe":
            quota = msgspec.structs.replace(quota, mode="observe")
        return tuple(ceilings_of(holder, quota))


_DOCUMENTS = sa.select(quotas.c.name, quotas.c.document).where(
    quotas.c.tenant_id == sa.bindparam("tenant"),
    quotas.c.name.in_(sa.bindparam("names", expanding=True)),
)


def _documents(db: sa.Connection, tenant_id: str, names: list[str]) -> dict[str, str]:
    found = db.execute(_DOCUMENTS, {"tenant": tenant_id, "names": names})
    return dict.fromkeys(names, "{}") | {row.name: row.document for row in found}
