"""Tells every process when what it has cached from the store is out of date."""

import secrets
from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa

from nymgate.storage.database import Database
from nymgate.storage.schema import meta

T = TypeVar("T")

POLL_SECONDS = 0.5


class Revision:
    def __init__(self, database: Database) -> None:
        self.healthy = True
        # Rises at each change. A value read under an earlier one must not be cached.
        self.generation = 0
        self._database = database
        self._seen: str | None = None
        self._listeners: list[Callable[[], None]] = []

    def on_change(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def change(self, work: Callable[[sa.Connection], T]) -> T:
        """Run a write that makes cached values stale: here at once, elsewhere at the next poll."""

        def write(connection: sa.Connection) -> T:
            mark = {"value": secrets.token_hex(8)}
            insert = self._database.insert(meta).values(name="revision", **mark)
            connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=mark))
            return work(connection)

        result = await self._database.run(write)
        self._changed()
        return result

    async def poll(self) -> None:
        query = sa.select(meta.c.value).where(meta.c.name == "revision")
        try:
            current = await self._database.probe(lambda connection: connection.scalar(query))
        except Exception:
            self.healthy = False
            raise
        self.healthy = True
        if current != self._seen:
            self._seen = current
            self._changed()

    def _changed(self) -> None:
        self.generation += 1
        for listener in self._listeners:
            listener()
