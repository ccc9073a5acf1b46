"""Keeps one large request from holding up the small ones."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Below this many characters the work takes a few milliseconds at worst.
_LARGE = 256 * 1024


async def offload(size: int, work: Callable[[], T]) -> T:
    """Run `work`, in a thread if `size` is large. It may touch only its own request's state."""
    return await asyncio.to_thread(work) if size > _LARGE else work()
