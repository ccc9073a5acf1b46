"""Tells every process when what it has cached from the store is out of date.

A change names its subject, such as a tenant's or a key's id, so that it costs the others nothing.
The store keeps the latest changes in one value, the newest first, each as `mark:subject`.
"""

import secrets
from collections.abc import Callable, Collection
from typing import TypeVar

import sqlalchemy as sa

from nymgate.storage.database import Database
from nymgate.storage.schema import meta

T = TypeVar("T")

POLL_SECONDS = 0.5
EVERYTHING = ""

# Some 400 changes. A process that has missed more takes everything to have changed.
_LOG_CHARACTERS = 20_000
_START = "start"
_SUBJECTS_KEPT = 100_000
_LOG = sa.select(meta.c.value).where(meta.c.name == "revision")


class Revision:
    def __init__(self, database: Database) -> None:
        self.healthy = True
        # Rises at each change. Note it before a read, for `is_current`.
        self.generation = 0
        self._database = database
        self._seen = _START
        # The generation that each subject's latest change began.
        self._changes = {EVERYTHING: 0}
        self._listeners: list[tuple[Callable[[], None], str | None]] = []

    def is_current(self, generation: int, *subjects: str) -> bool:
        """Whether what was read of these subjects in that generation still holds."""
        if generation == self.generation:
            return True
        return all(self._changes.get(each, 0) <= generation for each in (EVERYTHING, *subjects))

    def on_change(self, listener: Callable[[], None], subject: str | None = None) -> None:
        """Without a subject, it hears of every change."""
        self._listeners.append((listener, subject))

    async def change(self, work: Callable[[sa.Connection], T], subject: str = EVERYTHING) -> T:
        """Run a write that makes cached values stale: here at once, elsewhere at the next poll."""
        entry = f"{secrets.token_hex(8)}:{subject} "
        insert = self._database.insert(meta).values(name="revision", value=entry + _START)
        log = sa.func.substr(entry + meta.c.value, 1, _LOG_CHARACTERS)
        upsert = insert.on_conflict_do_update(index_elements=["name"], set_={"value": log})

        def write(connection: sa.Connection) -> T:
            connection.execute(upsert)
            return work(connection)

        result = await self._database.run(write)
        self._changed([subject])
        return result

    async def poll(self) -> None:
        try:
            log = await self._database.probe(lambda connection: connection.scalar(_LOG))
        except Exception:
            self.healthy = False
            raise
        self.healthy = True
        entries = (log or _START).split()
        seen, self._seen = self._seen, entries[0]
        if seen not in entries:
            self._changed([EVERYTHING])
        elif unseen := entries[: entries.index(seen)]:
            self._changed({entry.partition(":")[2] for entry in unseen})

    def _changed(self, subjects: Collection[str]) -> None:
        self.generation += 1
        if EVERYTHING in subjects or len(self._changes) > _SUBJECTS_KEPT:
            self._changes, subjects = {}, [EVERYTHING]
        self._changes.update(dict.fromkeys(subjects, self.generation))
        for listener, subject in self._listeners:
            if subject is None or not self.is_current(self.generation - 1, subject):
                listener()
