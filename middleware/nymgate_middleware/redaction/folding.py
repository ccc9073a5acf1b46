"""Matching on a normalised text, with the answers in offsets of the original."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

_INVISIBLE = re.compile("[\u00ad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FULL_WIDTH = re.compile("[\uff01-\uff5e]")


class Folding:
    """`fold` must treat each character on its own, and keep the length of ASCII text."""

    def __init__(self, fold: Callable[[str], str]) -> None:
        self.fold = fold
        self._width = lru_cache(maxsize=8192)(lambda character: len(fold(character)))

    def unfold(self, text: str, hits: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
        """Move each (label, start, end) from the folded text back to `text`."""
        if not hits or text.isascii():
            return hits
        # Only the characters whose width changes move anything.
        places, ends, growth = [-1], [0], 0
        for match in _NOT_ASCII.finditer(text):
            if (width := self._width(match[0])) != 1:
                growth += width - 1
                places.append(match.start())
                ends.append(match.end() + growth)

        def source(offset: int) -> int:
            """The place of the character that the folded one at `offset` came from."""
            passed = bisect_right(ends, offset) - 1
            place = places[passed] + 1 + offset - ends[passed]
            return min(place, places[passed + 1]) if passed + 1 < len(places) else place

        return [(label, source(start), source(end - 1) + 1) for label, start, end in hits]


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return _FULL_WIDTH.sub(lambda wide: chr(ord(wide[0]) - 0xFEE0), _INVISIBLE.sub("", text))


def _caseless(text: str) -> str:
    # A line may have been wrapped in the middle of a name.
    text = text.replace("\n", " ")
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", _INVISIBLE.sub("", text)).casefold()


PLAIN = Folding(_plain)
CASELESS = Folding(_caseless)
