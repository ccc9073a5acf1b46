"""The three tiers, as the layer reads and writes them."""

import asyncio
import time
from collections.abc import Sequence
from weakref import WeakValueDictionary

import structlog

from nymgate.memory.address import Address
from nymgate.memory.archive import Archive
from nymgate.memory.carrying import about_to_be_masked, excerpt_of, masked_by, sendable
from nymgate.memory.embedder import Embedded, Embedder, bare
from nymgate.memory.passages import passages, weigh
from nymgate.memory.search import Search
from nymgate.memory.settings import MemorySettings
from nymgate.memory.shapes import MemoryEntry, Stored
from nymgate.memory.vectors import Vectors
from nymgate.storage.pages import new_id
from nymgate.storage.store import Store
from nymgate_middleware.call import Call
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.memory.context import Recalled, Recollection
from nymgate_middleware.memory.owner import Owner
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.redaction.carried import Carried, Excerpt
from nymgate_middleware.redaction.redactor import Redactor
from nymgate_middleware.wire.turns import Turn

_QUESTION_CHARACTERS = 1500
# Results beyond those asked for, since the client's history may hold the best ones.
_SPARE_RESULTS = 40
# A question that follows an answer at once waits this long for that answer's vector.
_CATCH_UP_SECONDS = 0.25
# For each write. A turn fills at most one, and what is left works off a backlog.
_BATCHES = 3
_EMBEDDING_SECONDS = 60
# With more writes than this under way, entries get their vectors at the owner's next write.
_MAX_WRITES = 500


class Recall:
    def __init__(
        self,
        settings: MemorySettings,
        store: Store,
        archive: Archive,
        embedder: Embedder,
        redactor: Redactor,
        metrics: Metrics,
    ) -> None:
        entries, qdrant = archive.entries, archive.qdrant
        self.embedder = embedder
        self.search = Search(store, entries, qdrant, settings.cache_mb * 2**20)
        self.vectors = Vectors(entries, embedder, qdrant, store.keyring)
        self._settings = settings
        self._archive = archive
        self._sessions = archive.sessions
        self._redactor = redactor
        self._embedding: WeakValueDictionary[Address, asyncio.Lock] = WeakValueDictionary()
        self._seconds = metrics.histogram("memory_recall", "Time to recall, less the embedding.")
        self._failures = metrics.counter("memory_failures", "Steps that failed.", "step")

    async def recall(self, call: Call, owner: Owner, session: str, question: str) -> Recollection:
        address = self._sessions.address(owner)
        await self._archive.writes.settle(address, _CATCH_UP_SECONDS)
        began = time.perf_counter()
        recent = await self._sessions.recent(owner, session)
        index = await self.search.index(address)
        spent = time.perf_counter() - began

        known = [value for turn in recent for value in turn.excerpt.carried]
        embedded = await self.embed_question(call, question, known) if index.ids else None

        began = time.perf_counter()
        # A long message often ends with its point.
        asked = f"{question[:_QUESTION_CHARACTERS]} {question[-_QUESTION_CHARACTERS:]}"
        limit = self._settings.max_results + _SPARE_RESULTS
        found = [
            Recalled(stored.excerpt, stored.entry.role, stored.entry.created_at)
            for stored, _ in await self.search.find(address, index, asked, embedded, limit)
            if stored.entry.shared or stored.entry.session == session
        ]
        recent, found = (sendable(self._redactor, call, texts) for texts in (recent, found))
        self._seconds.observe(spent + time.perf_counter() - began)
        return Recollection(recent, found, by_vectors=embedded is not None)

    async def embed_question(
        self, call: Call, question: str, known: Sequence[Carried] = ()
    ) -> Embedded | None:
        """None if the search has to do with words."""
        try:
            async with asyncio.timeout(self._settings.timeout):
                if not (space := await self.embedder.space(call)):
                    return None
                excerpt = Excerpt(question)
                if space.redacted:
                    known = [*known, *await about_to_be_masked(self._redactor, call)]
                    excerpt = await excerpt_of(self._redactor, call, question, known)
                return await self.embedder.embed(call, [excerpt.head(_QUESTION_CHARACTERS)])
        except (GatewayError, TimeoutError) as error:
            self._failed("embed_question", call, error)
            return None

    def remember(self, call: Call, owner: Owner, session: str, turns: Sequence[Turn]) -> None:
        write = self._write(bare(call), owner, session, turns, masked_by(call))
        self._archive.writes.texts.start(self._sessions.address(owner), write)

    async def fill(self, call: Call, owner: Address, batches: int = _BATCHES) -> None:
        """What it cannot embed now, the owner's next write will."""
        lock = self._embedding.setdefault(owner, asyncio.Lock())
        try:
            async with lock:
                for _ in range(batches):
                    async with asyncio.timeout(_EMBEDDING_SECONDS):
                        if not await self.vectors.fill_batch(call, owner):
                            break
        except (GatewayError, TimeoutError) as error:
            self._failed("embed_entries", call, error)

    async def _write(
        self, call: Call, owner: Owner, session: str, turns: Sequence[Turn], known: list[Carried]
    ) -> None:
        address = self._sessions.address(owner)
        try:
            await self._keep(call, owner, session, turns, known)
        except GatewayError as error:
            self._failed("write", call, error)
            if error.code == "resource_not_found":
                # The tenant was deleted during the call.
                await self._sessions.erase(address)
            return
        if len(pending := self._archive.writes.vectors) < _MAX_WRITES:
            pending.start(address, self.fill(call, address))

    async def _keep(
        self, call: Call, owner: Owner, session: str, turns: Sequence[Turn], known: list[Carried]
    ) -> None:
        # In a loop of tool calls, the question has been kept already.
        if (await self._sessions.history(owner, session))[-1:] == [turns[0]]:
            turns = turns[1:]
        said = [await excerpt_of(self._redactor, call, turn.text, known) for turn in turns]
        carried = [value for excerpt in said for value in excerpt.carried]
        await self._sessions.append(owner, session, turns, carried)
        added = [
            self._entry(owner, session, turn, passage)
            for turn, excerpt in zip(turns, said, strict=True)
            for passage in passages(excerpt)
        ]
        if added:
            await self._archive.add(self._sessions.address(owner), added)

    def _entry(self, owner: Owner, session: str, turn: Turn, passage: Excerpt) -> Stored:
        kind, importance = weigh(turn.role, passage.text)
        now, lifetime = int(time.time()), round(self._settings.conversation_days * 86_400)
        entry = MemoryEntry(
            id=new_id("mem"),
            tenant_id=owner.tenant,
            key_name=owner.key_name,
            user=owner.user,
            session=session,
            kind=kind,
            role=turn.role,
            text=passage.text,
            importance=importance,
            created_at=now,
            expires_at=None if kind == "long_term" else now + lifetime,
        )
        return Stored(entry, passage.carried)

    def _failed(self, step: str, call: Call, error: Exception) -> None:
        self._failures.labels(step).inc()
        reason = error.code if isinstance(error, GatewayError) else "timeout"
        structlog.get_logger().warning(f"memory: {step} failed", id=call.id, reason=reason)
