"""Turns text into the rows that the networks read: one row for each piece of each word."""

import struct
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from nymgate_sidecar.model.lexicon import TRAITS, Lexicon, unpack
from nymgate_sidecar.model.words import WORD, Shape, shape_of, spelling_of
from nymgate_sidecar.spans import Span

# The columns of a row. The lexicon's traits follow them, two to a column.
PIECE, SHAPE, LENGTH, CONTINUES, SPACED, FIRST_TRAIT = range(6)
COLUMNS = FIRST_TRAIT + len(TRAITS) // 2
# Shape and length, one-hot; the two flags; the traits, and for each whether it is known.
FEATURES = len(Shape) + 6 + 2 + 2 * len(TRAITS)
# Marks the vocabulary's words of other languages, which never serve as a piece of a longer word.
WHOLE_WORD = "▁"

_SHAPES = np.eye(len(Shape), dtype=np.float32)
_LENGTHS = np.eye(6, dtype=np.float32)[[0, 0, 1, 2, 3, 4, 4, 4, 4, 5]]
_TRAIT_VALUES = np.array([0, *np.linspace(-2, 2, 15)], np.float32)
_ROW = struct.Struct(f"={COLUMNS}i")
_MAX_PIECES = 5
_REMEMBERED_WORDS = 30_000
_REMEMBERED_LENGTH = 40

Floats = NDArray[np.float32]


class Encoded(NamedTuple):
    offsets: list[tuple[int, int]]
    rows: NDArray[np.int32]
    # Each word's first row, and after them the number of rows.
    starts: NDArray[np.intp]
    # The words that may be part of a value: no punctuation, random id or pseudonym.
    taggable: NDArray[np.bool_]

    def without(self, spans: Iterable[Span]) -> "Encoded":
        taggable = self.taggable.copy()
        for span in spans:
            first, last = (bisect_left(self.offsets, (edge,)) for edge in (span.start, span.end))
            taggable[first:last] = False
        return self._replace(taggable=taggable)


class Encoder:
    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._vocabulary, self._unaccented = tokenizer.model, tokenizer.normalizer.normalize_str
        with np.load(folder / "pieces.npz") as arrays:
            self._levels: NDArray[np.uint8] = arrays["levels"]
            self._scales: NDArray[np.float32] = arrays["scales"]
        self._lexicon = lexicon
        self._remembered_rows = lru_cache(_REMEMBERED_WORDS)(self._rows)

    def encode(self, text: str) -> Encoded:
        offsets = [word.span() for word in WORD.finditer(text)]
        packed = bytearray()
        previous_end = -1
        for start, end in offsets:
            rows_of = self._remembered_rows if end - start <= _REMEMBERED_LENGTH else self._rows
            packed += rows_of(text[start:end], start != previous_end)
            previous_end = end
        rows = np.frombuffer(packed, np.int32).reshape(-1, COLUMNS)
        firsts = (rows[:, CONTINUES] == 0).nonzero()[0]
        taggable = rows[firsts, SHAPE] <= Shape.NUMBER.value
        return Encoded(offsets, rows, np.concatenate((firsts, [len(rows)])), taggable)

    def vectors(self, rows: NDArray[np.int32]) -> tuple[Floats, Floats]:
        """Each row's pretrained vector, and its features."""
        pieces, traits = rows[..., PIECE], unpack(rows[..., FIRST_TRAIT:].astype(np.uint8))
        meanings = unpack(self._levels[pieces]).astype(np.float32)
        meanings -= 7.5
        meanings *= self._scales[pieces]
        features = [
            _SHAPES[rows[..., SHAPE]],
            _LENGTHS[rows[..., LENGTH]],
            rows[..., CONTINUES:FIRST_TRAIT],
            _TRAIT_VALUES[traits],
            traits == 0,
        ]
        return meanings, np.concatenate(features, axis=-1, dtype=np.float32)

    def _pieces(self, spelling: str) -> list[int]:
        if (whole := self._vocabulary.token_to_id(WHOLE_WORD + spelling)) is not None:
            return [whole]
        # A word may be nothing but accents.
        pieces = self._vocabulary.tokenize(self._unaccented(spelling) or spelling)
        return [piece.id for piece in pieces]

    def _rows(self, word: str, spaced: bool) -> bytes:
        shape = shape_of(word)
        spelling = spelling_of(word, shape)
        pieces = self._pieces(spelling)
        if shape >= Shape.NUMBER:
            pieces, traits = pieces[-1:], bytes(COLUMNS - FIRST_TRAIT)
        else:
            traits = self._lexicon.packed_traits(spelling)
        del pieces[_MAX_PIECES - 1 : -1]
        length = min(len(word), len(_LENGTHS) - 1)
        if shape is Shape.LINE_BREAK:
            # Indentation and the kind of line end say nothing; a blank line does.
            length, spaced = 1 + (word.count("\n") > 1), False
        return b"".join(
            _ROW.pack(piece, shape, length, index > 0, spaced, *traits)
            for index, piece in enumerate(pieces)
        )
