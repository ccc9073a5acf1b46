"""Sends the many strings of one JSON text to the detector together.

The detector has a cost for each text that dwarfs the cost of reading a short one.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate

from nymgate_middleware.redaction.encoded import without_files
from nymgate_middleware.redaction.finding import Finding

_MAX_SINGLE = 8
_GAP = "\n\n"


class Bundle:
    """The pieces of one layout, so that its findings never depend on the rest of a request."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self._pieces = pieces
        self.texts = [without_files(piece) for piece in pieces]
        if len(pieces) > _MAX_SINGLE:
            self.texts[1:] = [_GAP.join(self.texts[1:])]

    def by_piece(self, detected: Mapping[str, Sequence[Finding]]) -> Sequence[Sequence[Finding]]:
        """The findings of each piece, given those of each of `texts`."""
        found = [detected.get(text, ()) for text in self.texts]
        if len(found) == len(self._pieces):
            return found
        return [found[0], *_dealt(found[1], self._pieces[1:])]


def _dealt(findings: Sequence[Finding], pieces: Sequence[str]) -> list[list[Finding]]:
    starts = [0, *accumulate(len(piece) + len(_GAP) for piece in pieces)]
    dealt: list[list[Finding]] = [[] for _ in pieces]
    for found in findings:
        for at in range(bisect_right(starts, found.start) - 1, bisect_right(starts, found.end - 1)):
            start, end, piece = found.start - starts[at], found.end - starts[at], pieces[at]
            if start >= 0 and end <= len(piece):
                dealt[at].append(found._replace(start=start, end=end))
            else:
                dealt[at] += found.part(piece, max(start, 0), end)
    return dealt
