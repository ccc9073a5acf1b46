"""Hybrid search. Words are matched as they were written, which pseudonyms in vectors cannot be."""

from typing import NamedTuple

import numpy as np
import structlog
from cachetools import TTLCache

from nymgate.memory.address import Address
from nymgate.memory.embedder import Embedded
from nymgate.memory.entries import Entries
from nymgate.memory.index import Floats, Index
from nymgate.memory.qdrant import Qdrant
from nymgate.memory.shapes import Stored
from nymgate.memory.tables import memories
from nymgate.memory.words import keyed_words
from nymgate.storage.store import Store
from nymgate_middleware.errors import GatewayError

# Beside a cosine, which weighs 1.
_WORDS_WEIGHT = 0.7
_IMPORTANCE_WEIGHT = 0.15
# Without a word in common, a cosine below this is chance.
_FLOOR = 0.1
# An index never drops an entry, so it is read afresh now and then.
_INDEX_SECONDS = 3600


class Hit(NamedTuple):
    stored: Stored
    score: float


class Search:
    def __init__(self, store: Store, entries: Entries, qdrant: Qdrant | None, size: int) -> None:
        self._keyring = store.keyring
        self._entries = entries
        self._qdrant = qdrant
        # An owner who is larger than the whole cache still gets it, alone.
        self._indexes: TTLCache[Address, Index] = TTLCache(
            size, _INDEX_SECONDS, getsizeof=lambda index: min(index.size, size)
        )
        # Erasing makes such a change, so no process keeps the vectors.
        store.revision.on_change(self._indexes.clear, memories.name)

    async def index(self, owner: Address) -> Index:
        """With all that any process has written so far."""
        index = self._indexes.setdefault(owner, Index())
        if changed := await self._entries.since(owner, index.version):
            index.add(changed)
            if self._indexes.get(owner) is index:
                self._indexes[owner] = index
        return index

    async def find(
        self, owner: Address, index: Index, text: str, embedded: Embedded | None, limit: int
    ) -> list[Hit]:
        """Best first. The entries come from the store, so nothing that is erased can be found."""
        words = keyed_words(self._keyring, owner, text)
        scores = np.zeros(0, np.float32)
        if embedded and embedded.in_qdrant:
            likely = [index.ids[place] for place in _best(index.by_words(words), limit)]
            scores = await self._from_qdrant(owner, index, embedded, likely, limit)
        elif embedded:
            scores = index.by_vector(embedded.space, embedded.vectors[0])
        by_words = _WORDS_WEIGHT * index.by_words(words)
        scores = by_words + scores if len(scores) else by_words

        relevant = (by_words > 0) | (scores >= _FLOOR)
        scores = np.where(relevant, scores.clip(0) + _IMPORTANCE_WEIGHT * index.importance, -1)
        best = {index.ids[place]: float(scores[place]) for place in _best(scores, limit)}
        found = await self._entries.read(memories.c.id.in_(best)) if best else []
        if len(found) < len(best) / 2:
            # Mostly pruned or expired, and in the way of what is left.
            self._indexes.pop(owner, None)
        hits = [Hit(stored, best[stored.entry.id]) for stored in found]
        return sorted(hits, key=lambda hit: (hit.score, hit.stored.entry.id), reverse=True)

    async def _from_qdrant(
        self, owner: Address, index: Index, embedded: Embedded, likely: list[str], limit: int
    ) -> Floats:
        assert self._qdrant is not None
        vector = embedded.vectors[0].tolist()
        try:
            nearest = await self._qdrant.nearest(owner, embedded.space, vector, limit, likely)
        except GatewayError:
            structlog.get_logger().warning("memory: Qdrant does not answer")
            nearest = {}
        cosines = np.zeros(len(index.ids), np.float32)
        for id in nearest.keys() & index.places.keys():
            cosines[index.places[id]] = nearest[id]
        return cosines


def _best(scores: Floats, limit: int) -> list[int]:
    """The places of the highest scores above 0, in no order."""
    places = np.argpartition(-scores, limit)[:limit] if len(scores) > limit else range(len(scores))
    return [int(place) for place in places if scores[place] > 0]
