"""Tables that only grow: rows written behind the caller's back, and deleted when they are old."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import Generic, TypeVar

import sqlalchemy as sa

from nymgate.background import repeating
from nymgate.storage.database import Database
from nymgate_middleware.errors import GatewayError

T = TypeVar("T")

_WRITE_SECONDS = 0.1
_PURGE_SECONDS = 60
_PURGE_BATCH = 2000


class Backlog(Generic[T]):
    """Items wait here through an outage of the store. Beyond `limit`, the oldest are given up.

    `write` may see an item twice, since a commit can succeed without our hearing of it.
    """

    def __init__(
        self, database: Database, write: Callable[[sa.Connection, list[T]], object], limit: int
    ) -> None:
        self._database = database
        self._write = write
        self._waiting: deque[T] = deque(maxlen=limit)
        self._writing = asyncio.Lock()

    def add(self, item: T) -> None:
        self._waiting.append(item)

    async def write(self) -> None:
        async with self._writing:
            if not (batch := list(self._waiting)):
                return
            self._waiting.clear()
            try:
                await self._database.run(lambda db: self._write(db, batch))
            except (GatewayError, asyncio.CancelledError):
                self._waiting = deque([*batch, *self._waiting], self._waiting.maxlen)
                raise

    async def flush(self) -> None:
        """Write now if the store answers, and otherwise when it is back."""
        with contextlib.suppress(GatewayError):
            await self.write()

    @contextlib.asynccontextmanager
    async def draining(self) -> AsyncIterator[None]:
        try:
            async with repeating(_WRITE_SECONDS, self.write):
                yield
        finally:
            await self.flush()


def expiring(
    database: Database, table: sa.Table, expired: Callable[[], sa.ColumnElement[bool]]
) -> contextlib.AbstractAsyncContextManager[None]:
    """Keeps deleting the rows for which `expired()` holds."""
    return repeating(_PURGE_SECONDS, lambda: purge(database, table, expired()))


async def purge(database: Database, table: sa.Table, expired: sa.ColumnElement[bool]) -> None:
    some = sa.select(*table.primary_key).where(expired).limit(_PURGE_BATCH)
    # The condition stands twice, as PostgreSQL checks only this one again on a row just renewed.
    delete = table.delete().where(expired, sa.tuple_(*table.primary_key).in_(some))
    while await database.run(lambda db: db.execute(delete).rowcount):
        pass


def beyond_newest(
    table: sa.Table, among: sa.ColumnElement[bool], count: int
) -> sa.ColumnElement[bool]:
    """Holds for the rows of `among` but its newest `count`."""
    newest_lost = sa.select(table.c.id).where(among).order_by(table.c.id.desc())
    return among & (
        table.c.id <= newest_lost.offset(count).limit(1).correlate(None).scalar_subquery()
    )
