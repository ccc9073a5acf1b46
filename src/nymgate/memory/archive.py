"""What is kept of memory. It can be read and erased whether or not memory is switched on."""

from collections.abc import Sequence

import sqlalchemy as sa

from nymgate.memory.address import Address
from nymgate.memory.entries import Condition, Entries, expired
from nymgate.memory.qdrant import Qdrant
from nymgate.memory.sessions import Sessions
from nymgate.memory.shapes import Stored
from nymgate.memory.tables import at, memories, owners
from nymgate.storage.store import Store

_DELETED_AT_ONCE = 500


class Archive:
    def __init__(
        self, store: Store, sessions: Sessions, qdrant: Qdrant | None, max_entries: int
    ) -> None:
        self.entries = Entries(store.database)
        self.sessions = sessions
        self.qdrant = qdrant
        self.writes = sessions.writes
        self._revision = store.revision
        self._max_entries = max_entries

    async def add(self, owner: Address, added: Sequence[Stored]) -> None:
        await self._remove(await self.entries.add(owner, added))
        if await self.entries.count(at(owner)) > self._max_entries:
            await self._remove(await self.entries.ids(at(owner), keep=self._max_entries))

    async def prune(self, where: Condition) -> int:
        if ids := await self.entries.ids(where):
            await self._remove(ids)
            # So that every process lets go of their vectors.
            await self._revision.change(lambda _: None, memories.name)
        return len(ids)

    async def expire(self) -> None:
        await self._remove(await self.entries.ids(expired()))

    async def erase(self, within: Address) -> int:
        """Every tier. Gives the number of sessions and entries. After an error, call it again."""
        await self.writes.settle(within, for_vectors=0)

        def delete(db: sa.Connection) -> int:
            if within.session is None:
                db.execute(owners.delete().where(at(within, owners)))
            return db.execute(memories.delete().where(at(within))).rowcount

        erased = await self._revision.change(delete, memories.name)
        erased += await self.sessions.erase(within)
        if self.qdrant:
            await self.qdrant.delete(within)
        return erased

    async def erase_sessions(self, within: Address) -> None:
        """Leaves only the entries that come from no session."""
        await self.sessions.erase(within)
        await self.prune(at(within) & memories.c.session_hash.is_not(None))

    async def _remove(self, ids: Sequence[str]) -> None:
        for start in range(0, len(ids), _DELETED_AT_ONCE):
            some = ids[start : start + _DELETED_AT_ONCE]
            # Qdrant first: should it fail, the rows are still there to say what is left to do.
            if self.qdrant:
                await self.qdrant.delete(ids=some)
            await self.entries.delete(some)
