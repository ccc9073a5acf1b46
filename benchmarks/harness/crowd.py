"""Many tenants and keys, each with a budget, written straight into a gateway's store."""

import asyncio
import contextlib
import secrets
import time

import msgspec

from nymgate.accounting.tables import quotas
from nymgate.config.settings import Settings
from nymgate.storage import schema
from nymgate.storage.keys import digest_of
from nymgate.storage.pages import new_id
from nymgate.storage.store import Store
from nymgate.storage.tenants import TenantFields
from tests.support.gateway import Caller

KEYS_A_TENANT = 20
_TENANT_QUOTA = '{"month": {"cost": {"cap": 1000000}}}'
_KEY_QUOTA = '{"day": {"cost": {"cap": 10000}}}'


def populate(gateway, count):
    """A caller for each key, those of one tenant far apart."""
    settings = msgspec.convert({"data_dir": str(gateway.data_dir)}, Settings)
    with contextlib.closing(Store(settings)) as store:
        return asyncio.run(_populate(store, gateway, count))


async def _populate(store, gateway, count):
    names = [f"tenant-{number}" for number in range(max(count // KEYS_A_TENANT, 1))]
    tenants = [(await store.tenants.create(TenantFields(name=name))).id for name in names]
    callers = [
        Caller(gateway, tenants[n % len(tenants)], new_id("key"), f"ng-{secrets.token_hex(24)}")
        for n in range(count)
    ]
    budgets = [(tenant, "tenant", _TENANT_QUOTA) for tenant in tenants]
    budgets += [(caller.tenant_id, caller.key_id, _KEY_QUOTA) for caller in callers]

    def write(db):
        db.execute(schema.keys.insert(), [_key_row(caller) for caller in callers])
        names = quotas.columns.keys()
        db.execute(quotas.insert(), [dict(zip(names, row, strict=True)) for row in budgets])

    await store.database.run(write)
    return callers


def _key_row(caller):
    return {
        "id": caller.key_id,
        "tenant_id": caller.tenant_id,
        "name": "benchmark",
        "plane": "data",
        "prefix": caller.key[:11],
        "digest": digest_of(caller.key.encode()),
        "created_at": int(time.time()),
    }
