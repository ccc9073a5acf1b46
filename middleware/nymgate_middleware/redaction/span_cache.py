"""The findings of the texts that have been scanned. It holds none of their words."""

from collections.abc import Hashable, Sequence
from threading import Lock

import msgspec
from cachetools import LRUCache

from nymgate_middleware.redaction.finding import Finding

# An entry's key, and its places in the cache's three tables.
_ENTRY_BYTES = 450
# No one text may push out more than this share of the others.
_LARGEST_SHARE = 4

_decode = msgspec.msgpack.Decoder(list[Finding]).decode


class SpanCache:
    def __init__(self, max_bytes: int) -> None:
        # Encoded, a finding takes a tenth of the memory, and none of the garbage collector's time.
        self._entries: LRUCache[Hashable, bytes] = LRUCache(
            max_bytes, lambda encoded: _ENTRY_BYTES + len(encoded)
        )
        # A large request is looked up in a thread.
        self._lock = Lock()

    def get(self, key: Hashable) -> Sequence[Finding] | None:
        try:
            with self._lock:
                encoded = self._entries[key]
        except KeyError:
            return None
        return _decode(encoded)

    def put(self, key: Hashable, findings: Sequence[Finding]) -> None:
        encoded = msgspec.msgpack.encode(findings)
        if self._entries.getsizeof(encoded) <= self._entries.maxsize / _LARGEST_SHARE:
            with self._lock:
                self._entries[key] = encoded

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)
