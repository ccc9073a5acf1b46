"""The writes that go on behind callers' backs: first a text, then its vector."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from nymgate.memory.address import Address

_TEXT_SECONDS = 3
_VECTOR_SECONDS = 5


class Pending(dict[asyncio.Task[None], Address]):
    def start(self, owner: Address, write: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(write)
        self[task] = owner
        task.add_done_callback(self.pop)

    async def wait(self, within: Address | None, seconds: float) -> None:
        tasks = [task for task, owner in self.items() if not within or within.owner.covers(owner)]
        if tasks:
            await asyncio.wait(tasks, timeout=seconds)


class Writes:
    def __init__(self) -> None:
        self.texts = Pending()
        self.vectors = Pending()

    async def settle(self, within: Address | None, for_vectors: float = _VECTOR_SECONDS) -> None:
        """A vector that comes later is safe to go on without: it is only added to a stored text."""
        await self.texts.wait(within, _TEXT_SECONDS)
        await self.vectors.wait(within, for_vectors)

    async def aclose(self) -> None:
        await self.settle(None)
        for task in (*self.texts, *self.vectors):
            task.cancel()
        await self.settle(None)
