"""Gives memory back to the system once a burst has passed.

glibc keeps what is freed in the middle of its heap, so a worker would stay as large as its largest
requests once made it. Other C libraries have no such call, and this then does nothing.
"""

import ctypes
import gc
import resource
from pathlib import Path

_GROWTH_BYTES = 8 * 2**20
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
_USAGE = Path("/proc/self/statm")


class Heap:
    def __init__(self) -> None:
        self._tidy_size = 0

    def tidy(self) -> None:
        """It takes some milliseconds when the process has grown, so call it between requests."""
        if _trim and _USAGE.exists() and _resident() > self._tidy_size + _GROWTH_BYTES:
            gc.collect()
            _trim(0)
            self._tidy_size = _resident()


def _resident() -> int:
    return int(_USAGE.read_text().split()[1]) * resource.getpagesize()
