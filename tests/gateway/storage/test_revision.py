"""Each Revision stands for one process."""

import asyncio

from nymgate.storage.revision import Revision
from nymgate.storage.schema import meta
from tests.support.backends import each_database


def nothing(_):
    pass


def stale_elsewhere(store, changes):
    """Which of three subjects another process holds to be out of date after `changes()`."""

    async def check():
        other = Revision(store.database)
        await other.poll()
        before = other.generation
        await changes()
        await other.poll()
        return [subject for subject in "abc" if not other.is_current(before, subject)]

    return asyncio.run(check())


@each_database
def test_a_change_makes_only_its_subject_stale(store):
    async def changes():
        await store.revision.change(nothing, "a")
        await store.revision.change(nothing, "c")

    assert stale_elsewhere(store, changes) == ["a", "c"]
    assert stale_elsewhere(store, lambda: store.revision.change(nothing, "b")) == ["b"]
    assert stale_elsewhere(store, lambda: store.revision.change(nothing)) == ["a", "b", "c"]
    assert stale_elsewhere(store, lambda: asyncio.sleep(0)) == []


@each_database
def test_a_change_that_has_left_the_log_is_not_missed(store):
    async def changes():
        await store.revision.change(nothing, "a")
        for _ in range(30):
            await store.revision.change(nothing, "x" * 1000)

    assert stale_elsewhere(store, changes) == ["a", "b", "c"]


@each_database
def test_the_bare_mark_of_an_older_replica_makes_everything_stale(store):
    async def changes():
        await store.revision.change(nothing, "a")
        mark = meta.update().filter_by(name="revision").values(value="0123456789abcdef")
        await store.database.run(lambda db: db.execute(mark))
        await store.revision.change(nothing, "b")

    assert stale_elsewhere(store, changes) == ["a", "b", "c"]
