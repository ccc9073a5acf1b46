"""The quotas of tenants, keys and end users, and the limits of keys."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import TypeVar

import msgspec
import sqlalchemy as sa

from nymgate.accounting.tables import quotas
from nymgate.storage import bulk
from nymgate.storage.database import Database
from nymgate.storage.revision import Revision
from nymgate.storage.tenants import Tenant, no_such_tenant
from nymgate_middleware.allowance import Allowance
from nymgate_middleware.budget.caps import Ceiling, Holder, Mode, Quota, ceilings_of
from nymgate_middleware.quota.limits import Limits

T = TypeVar("T", Quota, Limits)

# A document's tenant, and its name there.
_Place = tuple[str, str]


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
        found = await self._database.run(lambda db: _documents(db, [(tenant_id, name)]))
        return msgspec.json.decode(found[tenant_id, name], type=kind)

    async def put(self, tenant_id: str, name: str, document: T) -> T:
        text = msgspec.json.encode(document).decode()
        upsert = self._database.upsert(quotas, tenant_id=tenant_id, name=name, document=text)
        try:
            await self._revision.change(lambda db: db.execute(upsert), _subject(tenant_id, name))
        except sa.exc.IntegrityError:
            raise no_such_tenant() from None
        return document

    async def delete(self, tenant_id: str, name: str) -> None:
        delete = quotas.delete().filter_by(tenant_id=tenant_id, name=name)
        await self._revision.change(lambda db: db.execute(delete), _subject(tenant_id, name))

    async def ceilings(self, tenant_id: str, key_id: str | None = None) -> tuple[Ceiling, ...]:
        """Those of the tenant itself, or of one of its keys."""
        quota = await self.get(tenant_id, key_id or "tenant", Quota)
        return _ceilings("key" if key_id else "tenant", quota, self._mode)

    def read(self, db: sa.Connection, owners: Mapping[str, Tenant]) -> dict[str, Allowance]:
        """For each key's id, given its tenant."""
        places = {
            key_id: [(tenant.id, name) for name in ("tenant", key_id, "user", limits_name(key_id))]
            for key_id, tenant in owners.items()
        }
        found = _documents(db, {place for own in places.values() for place in own})
        return {
            key_id: _allowance(self._mode, owners[key_id].limits, *(found[place] for place in own))
            for key_id, own in places.items()
        }


def _subject(tenant_id: str, name: str) -> str:
    """The tenant or the key that a document binds."""
    return tenant_id if name in ("tenant", "user") else name.partition("/")[0]


def _documents(db: sa.Connection, places: Collection[_Place]) -> dict[_Place, str]:
    rows = bulk.look_up(db, quotas, list(places), ["document"])
    return dict.fromkeys(places, "{}") | {(tenant, name): text for tenant, name, text in rows}


# Most keys are bound as many others are, and can share one.
@lru_cache(maxsize=4096)
def _allowance(
    mode: Mode, tenant_limits: Limits, tenant: str, key: str, user: str, key_limits: str
) -> Allowance:
    documents: dict[Holder, str] = {"tenant": tenant, "key": key, "user": user}
    ceilings = [
        ceiling
        for holder, document in documents.items()
        for ceiling in _ceilings(holder, msgspec.json.decode(document, type=Quota), mode)
    ]
    return Allowance(tenant_limits, msgspec.json.decode(key_limits, type=Limits), tuple(ceilings))


def _ceilings(holder: Holder, quota: Quota, mode: Mode) -> tuple[Ceiling, ...]:
    if mode == "observe":
        quota = msgspec.structs.replace(quota, mode="observe")
    return tuple(ceilings_of(holder, quota))
