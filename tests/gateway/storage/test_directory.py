"""What a request asks of the store must not grow with the number of tenants and keys."""

import asyncio

import msgspec
import pytest
import sqlalchemy as sa

from nymgate.accounting.allowances import limits_name
from nymgate.storage.directory import Directory
from nymgate.storage.keys import KeyFields
from nymgate.storage.tenants import TenantFields
from nymgate_middleware.budget.caps import CountCap, Quota, WindowCaps
from nymgate_middleware.quota.limits import Limits
from tests.support.backends import each_database


def daily(requests):
    return Quota(day=WindowCaps(requests=CountCap(requests)))


class Crowd:
    """Two tenants with six keys each, and the statements that finding them takes."""

    def __init__(self, store):
        self.store = store
        parts = store.database, store.revision, store.tenants, store.keys, store.allowances
        self.directory = Directory(*parts, {})
        self.statements = []
        sa.event.listen(store.database.kind.engine, "before_cursor_execute", self._note)

    def _note(self, connection, cursor, statement, *rest):
        self.statements.append(statement)

    async def fill(self):
        self.tenants = [await self.store.tenants.create(TenantFields(name=name)) for name in "ab"]
        self.made = [
            await self.store.keys.create(tenant.id, KeyFields(name="test"))
            for tenant in self.tenants
            for _ in range(6)
        ]

    async def identify(self):
        self.statements.clear()
        return await asyncio.gather(
            *(self.directory.identify(m.secret.encode()) for m in self.made)
        )

    async def read_again_after(self, change):
        before = await self.identify()
        await change
        after = await self.identify()
        return {at: after[at] for at in range(len(after)) if after[at] is not before[at]}


@pytest.fixture
def crowd(store):
    return Crowd(store)


@each_database
def test_keys_that_arrive_together_are_read_together_and_each_gets_its_own(crowd):
    async def check():
        await crowd.fill()
        for number, made in enumerate(crowd.made):
            await crowd.store.allowances.put(made.key.tenant_id, made.key.id, daily(number))
        found = await crowd.identify()
        assert len(crowd.statements) == 3
        assert [(each.tenant, each.key_id) for each in found] == [
            (made.key.tenant_id, made.key.id) for made in crowd.made
        ]
        assert [each.allowance.ceilings[0].caps[0].hard for each in found] == list(range(12))
        assert await crowd.identify() == found
        assert crowd.statements == []

    asyncio.run(check())


@each_database
def test_a_change_reaches_the_keys_that_it_binds_and_no_others(crowd):
    store, again = crowd.store, crowd.read_again_after

    async def check():
        await crowd.fill()
        first, second = crowd.tenants
        ids = [made.key.id for made in crowd.made]
        assert list(await again(store.allowances.put(first.id, ids[1], daily(1)))) == [1]
        assert list(await again(store.allowances.delete(first.id, ids[1]))) == [1]
        limit = store.allowances.put(first.id, limits_name(ids[2]), Limits(concurrency=1))
        assert list(await again(limit)) == [2]
        for name in ("tenant", "user"):
            assert list(await again(store.allowances.put(first.id, name, daily(1)))) == [*range(6)]
        suspend = store.tenants.update(
            "b", lambda t: msgspec.structs.replace(t, status="suspended")
        )
        changed = await again(suspend)
        assert [at for at, each in changed.items() if each.suspended] == [*range(6, 12)]
        assert await again(store.keys.revoke(ids[3])) == {3: None}
        assert await again(store.tenants.delete(second.id)) == dict.fromkeys(range(6, 12))

    asyncio.run(check())


@each_database
def test_a_caller_who_hangs_up_leaves_the_others_their_answer(crowd):
    async def check():
        await crowd.fill()
        leaving, staying = (
            asyncio.create_task(crowd.directory.identify(made.secret.encode()))
            for made in crowd.made[:2]
        )
        await asyncio.sleep(0)
        leaving.cancel()
        assert (await staying).key_id == crowd.made[1].key.id

    asyncio.run(check())
