"""Timeouts that almost never come due. The event loop's own would cost each a timer."""

import asyncio
import time
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile

# uvloop rounds a shorter one to nothing, and would spin.
_SHORTEST_WAIT = 0.001


class Alarms:
    """They all wait equally long, so they ring in the order set and one timer serves them."""

    __slots__ = ("_due", "_loop", "_seconds", "_ticking")

    def __init__(self, loop: asyncio.AbstractEventLoop, seconds: float) -> None:
        self._loop = loop
        self._seconds = seconds
        self._due: dict[Callable[[], object], float] = {}
        self._ticking = False

    def set(self, ring: Callable[[], object]) -> None:
        """Clear it before setting it again."""
        self._due[ring] = time.monotonic() + self._seconds
        if not self._ticking:
            self._ticking = True
            self._loop.call_later(self._seconds, self._tick)

    def put_off(self, ring: Callable[[], object]) -> None:
        """Starts its wait again, if it is set."""
        if self._due.pop(ring, None):
            self.set(ring)

    def clear(self, ring: Callable[[], object]) -> None:
        self._due.pop(ring, None)

    def _tick(self) -> None:
        now = time.monotonic()
        try:
            for ring, _ in list(takewhile(lambda alarm: alarm[1] <= now, self._due.items())):
                if self._due.pop(ring, None):
                    ring()
        finally:
            self._ticking = bool(self._due)
            if self._ticking:
                wait = next(iter(self._due.values())) - now
                self._loop.call_later(max(wait, _SHORTEST_WAIT), self._tick)


_shared = lru_cache(maxsize=64)(Alarms)


def alarms_after(seconds: float) -> Alarms:
    return _shared(asyncio.get_running_loop(), seconds)
