"""What many requests need of the store at the same moment, done in one trip."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Batches(Generic[K, T]):
    """One batch is read at a time. What is asked for meanwhile makes up the next."""

    def __init__(self, read: Callable[[list[K]], Awaitable[T]]) -> None:
        self._read = read
        self._turn = asyncio.Lock()
        self._wanted: set[K] = set()
        self._next: asyncio.Task[T] | None = None

    async def including(self, keys: Iterable[K]) -> T:
        """The outcome of a read that includes these keys, and began after they were asked for."""
        self._wanted.update(keys)
        if self._next is None:
            self._next = asyncio.create_task(self._read_next())
        # One caller who hangs up must not cancel the others' read.
        return await asyncio.shield(self._next)

    async def _read_next(self) -> T:
        async with self._turn:
            wanted, self._wanted, self._next = self._wanted, set(), None
            return await self._read(list(wanted))
