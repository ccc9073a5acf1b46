"""Gives vectors to new entries, to those that an outage left without, and to outdated ones."""

from collections.abc import Sequence

from nymgate.memory.address import Address, address_of
from nymgate.memory.embedder import Embedder
from nymgate.memory.entries import Entries
from nymgate.memory.index import STORED_FLOAT
from nymgate.memory.qdrant import Qdrant
from nymgate.memory.shapes import Stored
from nymgate_middleware.call import Call
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.keyring import Keyring


class Vectors:
    def __init__(
        self, entries: Entries, embedder: Embedder, qdrant: Qdrant | None, keyring: Keyring
    ) -> None:
        self._entries = entries
        self._embedder = embedder
        self._qdrant = qdrant
        self._keyring = keyring

    async def fill_batch(self, parent: Call, owner: Address) -> int:
        """Gives the number of entries done, which is 0 once none is left."""
        space = await self._embedder.space(parent)
        if not (space and (batch := await self._entries.outside(owner, space.id))):
            return 0
        await self._fill(parent, owner, space.id, batch)
        return len(batch)

    async def _fill(
        self, parent: Call, owner: Address, space: str, batch: Sequence[Stored]
    ) -> None:
        try:
            embedded = await self._embedder.embed(parent, [stored.excerpt for stored in batch])
        except GatewayError as error:
            if error.code != "blocked_entity":
                raise
            # A text that may not leave is found by its words alone, and holds up no other.
            if len(batch) == 1:
                await self._entries.set_vectors(owner, space, {batch[0].entry.id: None})
            else:
                for stored in batch:
                    await self._fill(parent, owner, space, [stored])
            return

        pairs = [(s.entry, vector) for s, vector in zip(batch, embedded.vectors, strict=True)]
        if not (self._qdrant and embedded.in_qdrant):
            packed = {entry.id: vector.astype(STORED_FLOAT).tobytes() for entry, vector in pairs}
            await self._entries.set_vectors(owner, embedded.space, packed)
            return
        points = {
            entry.id: (address_of(self._keyring, *entry.owner, entry.session), vector.tolist())
            for entry, vector in pairs
        }
        await self._qdrant.put(embedded.space, points)
        if erased := await self._entries.set_vectors(owner, embedded.space, dict.fromkeys(points)):
            await self._qdrant.delete(ids=erased)
