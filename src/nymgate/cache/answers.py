"""The cached answers of one process. A flush reaches the others through the store."""

import contextlib
import hashlib
import secrets
from collections.abc import AsyncIterator, Hashable
from typing import Any

import sqlalchemy as sa
from cachetools import TLRUCache

from nymgate.background import repeating
from nymgate.cache.settings import CacheSettings
from nymgate.storage.schema import metadata
from nymgate.storage.store import Store
from nymgate_middleware.cache.layer import Answer

_TIDY_SECONDS = 0.25
_ENTRY_BYTES = 1000
# No one answer may push out more than this share of the others.
_LARGEST_SHARE = 8

cache_flushes = sa.Table(
    "cache_flushes",
    metadata,
    sa.Column("tenant_id", sa.ForeignKey("tenants.id", ondelete="CASCADE"), primary_key=True),
    # Another at each flush.
    sa.Column("mark", sa.String, nullable=False),
)


class CachedAnswers:
    def __init__(self, settings: CacheSettings, store: Store) -> None:
        size = settings.size_mb * 2**20
        self.largest = size // _LARGEST_SHARE
        self._lifetime = settings.ttl_seconds
        self._store = store
        # (tenant, mark, digest) to (answer, lifetime).
        self._entries: TLRUCache[Any, tuple[Answer, float]] = TLRUCache(
            size,
            ttu=lambda _, entry, now: now + entry[1],
            getsizeof=lambda entry: _ENTRY_BYTES + len(entry[0].body),
        )
        self._marks: dict[str, str] = {}
        self._generation = -1

    def key(self, tenant: str, question: bytes) -> Hashable:
        return tenant, self._marks.get(tenant), hashlib.sha256(question).digest()

    def get(self, key: Hashable) -> Answer | None:
        entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: Hashable, answer: Answer, seconds: int | None) -> None:
        self._entries[key] = answer, seconds or self._lifetime

    async def flush(self, tenant: str) -> None:
        mark = secrets.token_hex(8)
        upsert = self._store.database.upsert(cache_flushes, tenant_id=tenant, mark=mark)
        await self._store.revision.change(lambda db: db.execute(upsert), cache_flushes.name)
        self._adopt(self._marks | {tenant: mark})

    async def tidy(self) -> None:
        """Drops what has expired, and what has been flushed elsewhere."""
        self._entries.expire()
        revision, query = self._store.revision, sa.select(cache_flushes)
        while not revision.is_current(self._generation, cache_flushes.name):
            generation = revision.generation
            rows = await self._store.database.run(lambda db: db.execute(query).all())
            if revision.is_current(generation, cache_flushes.name):
                self._generation = generation
                self._adopt({row.tenant_id: row.mark for row in rows})

    def _adopt(self, marks: dict[str, str]) -> None:
        if marks != self._marks:
            self._marks = marks
            for key in [key for key in self._entries if key[1] != marks.get(key[0])]:
                self._entries.pop(key, None)


@contextlib.asynccontextmanager
async def cached_answers(settings: CacheSettings, store: Store) -> AsyncIterator[CachedAnswers]:
    answers = CachedAnswers(settings, store)
    await answers.tidy()
    async with repeating(_TIDY_SECONDS, answers.tidy):
        yield answers
