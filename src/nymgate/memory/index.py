"""One owner's words and vectors, in the process. It only grows, and holds no text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nymgate.memory.entries import Indexed
from nymgate.memory.words import WORD_BYTES

Floats = NDArray[np.float32]

# As a vector is stored: half the size, at no cost to a ranking.
STORED_FLOAT = "<f2"
_WORD = f"<u{WORD_BYTES}"
_ENTRY_BYTES = 200
# BM25's usual constants. Each word counts once in an entry.
_K1, _B = 1.2, 0.75


class _Matrix:
    """Rows that can be added without copying the earlier ones each time."""

    def __init__(self, width: int) -> None:
        self.places: NDArray[np.intp] = np.empty(0, np.intp)
        self.rows: Floats = np.empty((0, width), np.float32)

    def add(self, places: list[int], packed: bytes) -> None:
        used, needed = len(self.places), len(self.places) + len(places)
        if needed > len(self.rows):
            grown = np.empty((needed + needed // 8, self.rows.shape[1]), np.float32)
            grown[:used] = self.rows[:used]
            self.rows = grown
        self.rows[used:needed] = np.frombuffer(packed, STORED_FLOAT).reshape(len(places), -1)
        self.places = np.append(self.places, places)


class Index:
    def __init__(self) -> None:
        self.version = 0
        self.ids: list[str] = []
        self.places: dict[str, int] = {}
        self.importance: Floats = np.empty(0, np.float32)
        self._lengths: NDArray[np.intp] = np.empty(0, np.intp)
        # Every word of every entry, in order, and beside it the entry's place.
        self._words: NDArray[np.uint32] = np.empty(0, _WORD)
        self._holders: NDArray[np.int32] = np.empty(0, np.int32)
        # By space and width.
        self._vectors: dict[tuple[str, int], _Matrix] = {}

    @property
    def size(self) -> int:
        vectors = sum(matrix.rows.nbytes for matrix in self._vectors.values())
        return _ENTRY_BYTES * (len(self.ids) + 10) + 2 * self._words.nbytes + vectors

    def add(self, changed: Sequence[Indexed]) -> None:
        """An entry comes a second time once it has been given a vector."""
        changed = [entry for entry in changed if entry.version > self.version]
        self.version = max((entry.version for entry in changed), default=self.version)
        if new := [entry for entry in changed if entry.id not in self.places]:
            self._add_words(new)
        vectors: dict[tuple[str, int], dict[int, bytes]] = {}
        for entry in changed:
            if entry.vector:
                shape = entry.space, len(entry.vector) // np.dtype(STORED_FLOAT).itemsize
                vectors.setdefault(shape, {})[self.places[entry.id]] = entry.vector
        for shape, rows in vectors.items():
            matrix = self._vectors.setdefault(shape, _Matrix(shape[1]))
            matrix.add(list(rows), b"".join(rows.values()))

    def by_words(self, words: bytes) -> Floats:
        """Each entry's BM25 score, as a share of what one with all the words would get."""
        asked = np.frombuffer(words, _WORD)
        starts, ends = (np.searchsorted(self._words, asked, side) for side in ("left", "right"))
        holding = ends - starts
        rarity = np.log1p((len(self.ids) - holding + 0.5) / (holding + 0.5))
        scores = np.zeros(len(self.ids), np.float32)
        if not holding.any():
            return scores
        for start, end, weight in zip(starts, ends, rarity / rarity.sum(), strict=True):
            scores[self._holders[start:end]] += weight
        scores *= (_K1 + 1) / (1 + _K1 * (1 - _B + _B * self._lengths / self._lengths.mean()))
        return scores

    def by_vector(self, space: str, vector: Floats) -> Floats:
        """Each entry's cosine, or 0 if it has no vector in this space."""
        cosines = np.zeros(len(self.ids), np.float32)
        if matrix := self._vectors.get((space, len(vector))):
            # Not `@`: BLAS would start threads, which cost more than they save at this size.
            cosines[matrix.places] = np.einsum("ij,j", matrix.rows[: len(matrix.places)], vector)
        return cosines

    def _add_words(self, new: list[Indexed]) -> None:
        places = range(len(self.ids), len(self.ids) + len(new))
        self.ids += [entry.id for entry in new]
        self.places.update((self.ids[place], place) for place in places)
        importance = np.array([entry.importance for entry in new], np.float32)
        self.importance = np.append(self.importance, importance)
        lengths = [len(entry.words) // WORD_BYTES for entry in new]
        self._lengths = np.append(self._lengths, lengths)

        words = np.frombuffer(b"".join(entry.words for entry in new), _WORD)
        order = np.argsort(words)
        gaps = np.searchsorted(self._words, words[order])
        self._words = np.insert(self._words, gaps, words[order])
        self._holders = np.insert(self._holders, gaps, np.repeat(places, lengths)[order])
