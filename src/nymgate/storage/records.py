"""The layers' records: cached in memory, and written to the store in batches."""

import contextlib
import itertools
import time
from collections.abc import Collection, Mapping

import sqlalchemy as sa
from cachetools import LRUCache

from nymgate.storage import backlog, bulk
from nymgate.storage.batches import Batches
from nymgate.storage.database import Database
from nymgate.storage.schema import records
from nymgate_middleware.errors import GatewayError

FLUSH_SECONDS = 0.1
PURGE_SECONDS = 600
_CACHE_BYTES = 8 * 2**20
_ENTRY_BYTES = 250
_BATCH = 500
# During an outage of the store, the oldest unwritten records beyond these are given up.
_MAX_UNWRITTEN = 200_000
# Writing a record again only to put off its expiry can wait this long.
_REFRESH_SECONDS = 3600
_REPLACE = (
    "ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at"
)
_LIVING = sa.select(records.c.key, records.c.value, records.c.expires_at).where(
    records.c.key.in_(sa.bindparam("keys", expanding=True)),
    records.c.expires_at > sa.bindparam("now"),
)


class StoredRecords:
    def __init__(self, database: Database, days: int, *, shared: bool = False) -> None:
        self.shared = shared
        self._database = database
        self._lifetime = days * 86_400
        # Each holds (value, expiry); the unwritten ones the tenant too.
        self._cache: LRUCache[bytes, tuple[bytes, int]] = LRUCache(
            _CACHE_BYTES, lambda entry: min(_ENTRY_BYTES + len(entry[0]), _CACHE_BYTES)
        )
        self._unwritten: dict[bytes, tuple[bytes, int, str]] = {}
        self._writes: Batches[None, None] = Batches(lambda _: self._write_all())

    async def get(self, keys: Collection[bytes], *, changing: bool = False) -> dict[bytes, bytes]:
        if changing and self.shared:
            # During an outage, what is cached has to do.
            with contextlib.suppress(GatewayError):
                return await self._get(keys, {})
        return await self._get(keys, self._cache)

    async def _get(
        self, keys: Collection[bytes], cache: Mapping[bytes, tuple[bytes, int]]
    ) -> dict[bytes, bytes]:
        now, found, missing = time.time(), {}, []
        for key in keys:
            entry = self._unwritten.get(key) or cache.get(key)
            if entry and entry[1] > now:
                found[key] = entry[0]
            else:
                missing.append(key)
        if missing:
            before = {key: self._cache.get(key) for key in missing}
            for key, value, expiry in await self._database.run(lambda db: _read(db, missing)):
                found[key] = value
                # What was put during the read is newer.
                if self._cache.get(key) is before[key]:
                    self._cache[key] = value, expiry
        return found

    def put(self, tenant: str, key: bytes, value: bytes) -> None:
        expiry = int(time.time()) + self._lifetime
        known = self._cache.get(key)
        if not (known and known[0] == value and known[1] > expiry - _REFRESH_SECONDS):
            self._cache[key] = value, expiry
            self._unwritten[key] = value, expiry, tenant

    async def flush(self) -> None:
        # An answer is not failed for want of the store: the next write tries again.
        with contextlib.suppress(GatewayError):
            await self.write()

    async def write(self) -> None:
        """Calls that wait at the same time share one write."""
        if self._unwritten:
            await self._writes.including(())

    async def _write_all(self) -> None:
        surplus = max(0, len(self._unwritten) - _MAX_UNWRITTEN)
        for key in list(itertools.islice(self._unwritten, surplus)):
            del self._unwritten[key]
        # In pieces, so that each try during an outage costs little however much is waiting.
        for _ in range(0, len(self._unwritten), _BATCH):
            await self._write_batch(dict(itertools.islice(self._unwritten.items(), _BATCH)))

    async def _write_batch(self, batch: dict[bytes, tuple[bytes, int, str]]) -> None:
        # Sorted, so that two replicas lock rows in the same order.
        rows = [
            (key, tenant, value, expiry) for key, (value, expiry, tenant) in sorted(batch.items())
        ]
        await self._database.run(lambda db: bulk.insert(db, records, rows, _REPLACE))
        for key, entry in batch.items():
            if self._unwritten[key] is entry:
                del self._unwritten[key]

    async def purge(self) -> None:
        await backlog.purge(self._database, records, records.c.expires_at <= int(time.time()))


def _read(db: sa.Connection, keys: list[bytes]) -> list[tuple[bytes, bytes, int]]:
    now = int(time.time())
    return [
        (key, value, expiry)
        for at in range(0, len(keys), _BATCH)
        for key, value, expiry in db.execute(_LIVING, {"keys": keys[at : at + _BATCH], "now": now})
    ]
