import asyncio
import contextlib

from nymgate.storage.records import StoredRecords
from nymgate.storage.schema import records
from nymgate.storage.store import Store
from tests.support.backends import each_database


@each_database
def test_another_process_sees_a_changed_value(backend):
    async def check(database):
        one, other = (StoredRecords(database, 1, shared=True) for _ in range(2))
        for value in (b"first", b"second"):
            one.put("tenant", b"key", value)
            await one.flush()
            assert await other.get([b"key"], changing=True) == {b"key": value}

    with contextlib.closing(Store(backend.settings())) as store:
        asyncio.run(check(store.database))


@each_database
def test_calls_that_wait_together_share_a_write_and_each_is_durable(backend):
    writes = []

    async def check(database):
        stored, run = StoredRecords(database, 1), database.run
        written = set()

        async def counted(work):
            await run(work)
            writes.append(work)
            written.update(await run(lambda db: db.scalars(records.select()).all()))

        async def caller(name):
            for turn in range(5):
                stored.put("tenant", key := b"%d %d" % (name, turn), b"value")
                await stored.flush()
                assert key in written

        database.run = counted
        await asyncio.gather(*map(caller, range(40)))

    with contextlib.closing(Store(backend.settings())) as store:
        asyncio.run(check(store.database))
    assert len(writes) <= 10


def test_what_is_put_during_an_outage_is_served_and_written_after_it(shared_backend):
    values = {b"key %d" % number: b"%d" % number for number in range(1200)}

    async def check(database):
        records = StoredRecords(database, 1, shared=True)
        with shared_backend.postgres.stopped():
            for key, value in values.items():
                records.put("tenant", key, value)
            await records.flush()
            assert await records.get(values, changing=True) == values
        await records.flush()
        assert await StoredRecords(database, 1).get(values) == values

    with contextlib.closing(Store(shared_backend.settings())) as store:
        asyncio.run(check(store.database))


@each_database
def test_only_expired_records_are_purged(backend):
    async def check(database):
        for key, days in ((b"old", -1), (b"new", 1)):
            stored = StoredRecords(database, days)
            stored.put("tenant", key, b"value")
            await stored.flush()
        await stored.purge()
        assert [row.key for row in await database.run(read_all)] == [b"new"]

    def read_all(db):
        return db.execute(records.select()).all()

    with contextlib.closing(Store(backend.settings())) as store:
        asyncio.run(check(store.database))


@each_database
def test_a_read_under_way_does_not_undo_a_put(backend):
    async def check(database):
        earlier, stored = StoredRecords(database, 1), StoredRecords(database, 1)
        earlier.put("tenant", b"key", b"old")
        await earlier.flush()
        reading = asyncio.create_task(stored.get([b"key"]))
        await asyncio.sleep(0)
        stored.put("tenant", b"key", b"new")
        await reading
        await stored.flush()
        assert await stored.get([b"key"]) == {b"key": b"new"}

    with contextlib.closing(Store(backend.settings())) as store:
        asyncio.run(check(store.database))
