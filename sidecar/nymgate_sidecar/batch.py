"""One request's texts as steps for the scheduler, with finished pieces kept for a retry."""

import hashlib
import secrets
import threading
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from cachetools import LRUCache

from nymgate_sidecar.detector import Detector
from nymgate_sidecar.pieces import PIECE_LENGTH, Piece, cut
from nymgate_sidecar.scheduler import Step
from nymgate_sidecar.spans import Span, merge

# Starting the tagger on a text costs about as much as tagging this many characters.
_COST_OF_A_TEXT = 50
_CACHE_BYTES = 16 * 2**20


class PieceCache:
    """Spans by a keyed digest of tenant, categories and text. It holds no text."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._key = secrets.token_bytes(32)
        self._lock = threading.Lock()
        self._spans: LRUCache[bytes, list[Span]] = LRUCache(
            _CACHE_BYTES, getsizeof=lambda spans: 400 + 160 * len(spans)
        )

    def scan(self, tenant: str, window: str, categories: frozenset[str]) -> list[Span]:
        scope = repr((tenant, sorted(categories)))
        digest = hashlib.blake2b(
            f"{scope}{window}".encode(), key=self._key, digest_size=16
        ).digest()
        with self._lock:
            spans = self._spans.get(digest)
        if spans is None:
            spans = self._detector.scan(window, categories)
            with self._lock:
                self._spans[digest] = spans
        return spans


class Batch:
    def __init__(
        self, cache: PieceCache, tenant: str, texts: list[str], categories: frozenset[str]
    ) -> None:
        self._scan = partial(cache.scan, tenant, categories=categories)
        self._texts = texts
        self._found: defaultdict[int, list[Span]] = defaultdict(list)
        self._lock = threading.Lock()
        self.size = sum(map(len, texts)) + _COST_OF_A_TEXT * len(texts)

    def steps(self) -> Iterator[Step]:
        """Long texts in pieces and tiny ones in bundles, so that steps take about as long."""
        bundle: list[tuple[int, Piece]] = []
        size = 0
        for index, text in enumerate(self._texts):
            for piece in cut(text):
                bundle.append((index, piece))
                size += piece.end - piece.start + _COST_OF_A_TEXT
                if size >= PIECE_LENGTH // 2:
                    yield Step(size, partial(self._run, bundle))
                    bundle, size = [], 0
        if bundle:
            yield Step(size, partial(self._run, bundle))

    def spans(self) -> list[list[Span]]:
        """The answer, once every step has run."""
        found = self._found
        return [merge(found[index]) if index in found else [] for index in range(len(self._texts))]

    def _run(self, bundle: list[tuple[int, Piece]]) -> None:
        for index, piece in bundle:
            if spans := self._scan(piece.window):
                with self._lock:
                    self._found[index] += piece.place(spans)
