"""A place to mask, and how overlapping places become one."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)


class Finding(NamedTuple):
    """Holds no text of the request, so it can be cached and stored."""

    start: int
    end: int
    category: str
    # Whether the value should be masked wherever else it stands.
    distinctive: bool = True
    # How many JSON strings enclose it, and so how many times it is escaped.
    depth: int = 0
    # A JSON number, which only a quoted pseudonym can replace.
    number: bool = False
    # In an answer of our own: the pseudonym that stood here, as the model spelled it.
    wire: str = ""

    def part(self, text: str, start: int, end: int) -> list["Finding"]:
        """What of it lies in that range, less the punctuation at either end, if anything."""
        words = _WORDS.search(text, start, end)
        if not words:
            return []
        return [self._replace(start=words.start(), end=words.end(), distinctive=False)]


def merged(findings: Iterable[Finding], strictness: Callable[[str], int]) -> list[Finding]:
    """Sorted, with one finding for each union of overlaps, under its strictest category."""
    result: list[Finding] = []
    for found in sorted(findings, key=lambda found: (found.start, -found.end)):
        if not result or found.start >= result[-1].end:
            result.append(found)
            continue
        last = result[-1]
        if found.end > last.end:
            last = last._replace(end=found.end, wire="")
        if strictness(found.category) > strictness(last.category):
            last = last._replace(category=found.category, wire="")
        result[-1] = last
    return result
