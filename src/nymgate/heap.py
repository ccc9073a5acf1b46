"""Gives memory back to the system once a burst has passed.

glibc keeps what is freed in the middle of its heap, so a worker would stay as large as its largest
requests once made it. With another C library this does nothing.
"""

import ctypes
import gc
import resource
from pathlib import Path

_GROWTH_BYTES = 8 * 2**20
_M_ARENA_MAX = -8
_USAGE = Path("/proc/self/statm")
_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "gnu_get_libc_version") and _USAGE.exists()


def share_one_heap() -> None:
    """Call it before threads start. Each would get a heap whose free end a trim does not reach."""
    if _IS_GLIBC:
        _libc.mallopt(_M_ARENA_MAX, 1)


class Heap:
    def __init__(self) -> None:
        self._collected_at = 0

    def tidy(self) -> None:
        """It takes some milliseconds after a burst, so call it between requests."""
        if not _IS_GLIBC:
            return
        if grown := _resident() > self._collected_at + _GROWTH_BYTES:
            gc.collect()
        _libc.malloc_trim(0)
        if grown:
            self._collected_at = _resident()


def _resident() -> int:
    return int(_USAGE.read_text().split()[1]) * resource.getpagesize()
