"""Cut a long text into pieces that can be scanned apart, and in any order."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nymgate_sidecar.rules import tables
from nymgate_sidecar.rules.secrets.formats import KEY_BLOCK
from nymgate_sidecar.spans import Span

PIECE_LENGTH = 4000
# Context on each side: longer than any value that holds spaces, together with its label.
MARGIN = 160
LONGEST_TOKEN = 32_000

_TOKEN = re.compile(rf"[A-Za-z0-9+/=_.%~\\-]{{0,{LONGEST_TOKEN}}}")


class Piece(NamedTuple):
    """A window on a text. It answers for `start` to `end` of itself; the rest is context."""

    window: str
    offset: int
    start: int
    end: int

    def place(self, spans: Iterable[Span]) -> Iterator[Span]:
        """Move the window's spans to the whole text, less those that lie in the context."""
        for start, end, category, distinctive in spans:
            if start < self.end and end > self.start:
                yield Span(start + self.offset, end + self.offset, category, distinctive)


def cut(text: str) -> Iterator[Piece]:
    start = 0
    header: tables.Header | None = None
    while start < len(text):
        offset = max(0, start - MARGIN)
        end = start + PIECE_LENGTH
        limit = _past_long_values(text, offset, end + MARGIN)
        end = limit if limit == len(text) else limit - MARGIN
        # Every piece of a table is shown its header.
        heading = f"{header.line}\n" if header else ""
        shift = offset - len(heading)
        yield Piece(heading + text[offset:limit], shift, start - shift, end - shift)
        if end < len(text):
            header = _open_table(text[offset:limit], header)
        start = end


def _open_table(window: str, header: tables.Header | None) -> tables.Header | None:
    """The header of the table that this window ends in, if it does."""

    def goes_on(header: tables.Header) -> bool:
        last_lines = window.rsplit("\n", 4)[1:]
        delimiters = len(header.categories) - 1
        return any(line.count(header.delimiter) >= delimiters for line in last_lines)

    if header and goes_on(header):
        return header
    return next(filter(goes_on, tables.headers(window)), None)


def _past_long_values(text: str, offset: int, limit: int) -> int:
    """Widen a window so that it ends in no key block or token: only their start betrays them."""
    if limit >= len(text):
        return len(text)
    opening = text.rfind("-----BEGIN ", offset, limit)
    if opening >= 0 and (block := KEY_BLOCK.match(text, opening)):
        limit = max(limit, block.end())
    token = _TOKEN.match(text, limit)
    return token.end() if token else limit
