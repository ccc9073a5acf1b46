"""Cuts a text into the pieces to scan, and puts their findings back without breaking its JSON."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import msgspec

from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.jsontext import (
    MAX_DEPTH,
    Lexer,
    escaped,
    is_key,
    is_quoted,
    raw_offsets,
    unescaped,
)

_NUMBER = re.compile(r"-?\d[\d.eE+-]*")
_NUMBER_CHARACTERS = frozenset("0123456789.eE+-")
_MAX_LABEL = 64

Known = Mapping[str, Sequence[Finding]]


class Layout:
    """The first piece is the text itself. Each JSON string with escapes is blanked there, and laid
    out in turn once decoded. A string in `known` is not scanned: its findings are given.
    """

    def __init__(
        self, text: str, known: Known | None = None, depth: int = 0, label: str = ""
    ) -> None:
        self._text = text
        self._label = label
        self._lexed = depth < MAX_DEPTH
        self._strings: list[tuple[int, int]] = []
        if self._lexed and '"' in text:
            self._strings += Lexer(quoted=depth == 0 and is_quoted(text)).feed(text)
        self._inner: list[tuple[int, int, Layout | Sequence[Finding]]] = []
        self.pieces = [""]

        outer, done, key = [label], 0, ""
        for start, end in self._strings if known or "\\" in text else ():
            raw = text[start:end]
            value = unescaped(raw)
            names_value = is_key(text, end)
            # A key stays in view unless it holds a value, since it says what its value is.
            if known and value in known and (known[value] or not names_value):
                self._inner.append((start, end, known[value]))
            elif "\\" in raw:
                labelled = key and len(key) <= _MAX_LABEL and "\n" not in value
                inner = Layout(value, None, depth + 1, f"{key}: " if labelled else "")
                self._inner.append((start, end, inner))
                self.pieces += inner.pieces
            if self._inner and self._inner[-1][0] == start:
                outer += text[done:start], " " * len(raw)
                done = end
            key = value if names_value else ""
        self.pieces[0] = "".join([*outer, text[done:]])

    def place(self, findings: Iterator[list[Finding]]) -> list[Finding]:
        """Takes the findings of each piece in order, and gives them in offsets of the text."""
        placed: list[Finding] = []
        blanked = {start for start, _, _ in self._inner}
        for found in next(findings):
            if shift := len(self._label):
                found = found._replace(start=max(found.start - shift, 0), end=found.end - shift)
            if found.start < found.end:
                placed += self._fit(found, blanked)
        for start, end, inner in self._inner:
            if within := inner.place(findings) if isinstance(inner, Layout) else inner:
                placed += _lifted(within, self._text[start:end], start)
        return sorted(set(placed))

    def _fit(self, found: Finding, blanked: set[int]) -> Iterator[Finding]:
        """`found`, cut so that no part of it crosses a string's quotes."""
        first = bisect_left(self._ends, found.start)
        past = bisect_right(self._starts, found.end)
        if first >= past and not self._is_json:
            yield found
            return
        at = found.start
        for start, end in self._strings[first:past]:
            if start <= found.start and found.end <= end and start not in blanked:
                yield found._replace(depth=1)
                return
            yield from self._between(found, at, start - 1)
            passed_key = start > found.start and end < found.end and is_key(self._text, end)
            if start not in blanked and not passed_key:
                yield from found._replace(depth=1).part(
                    self._text, max(at, start), min(end, found.end)
                )
            at = end
        yield from self._between(found, at, found.end)

    def _between(self, found: Finding, start: int, end: int) -> Iterator[Finding]:
        if not self._is_json:
            yield from found.part(self._text, start, end)
            return
        text = self._text
        if start < end:
            while text[start] in _NUMBER_CHARACTERS and text[start - 1] in _NUMBER_CHARACTERS:
                start -= 1
        while (number := _NUMBER.search(text, start, end)) and (
            number := _NUMBER.match(text, number.start())
        ):
            yield found._replace(start=number.start(), end=number.end(), number=True)
            start = number.end()

    @cached_property
    def _starts(self) -> list[int]:
        return [start for start, _ in self._strings]

    @cached_property
    def _ends(self) -> list[int]:
        return [end for _, end in self._strings]

    @cached_property
    def _is_json(self) -> bool:
        if not (self._lexed and self._text.lstrip().startswith(("{", "["))):
            return False
        try:
            msgspec.json.decode(self._text, type=msgspec.Raw)
        except (ValueError, RecursionError):
            return False
        return True


def _lifted(findings: Sequence[Finding], raw: str, start: int) -> Iterator[Finding]:
    """Findings in a decoded string, moved out to the text that holds it as `raw`."""
    edges = sorted({edge for found in findings for edge in (found.start, found.end)})
    moved = dict(zip(edges, raw_offsets(raw, edges), strict=True))
    for found in findings:
        yield found._replace(
            start=start + moved[found.start],
            end=start + moved[found.end],
            depth=found.depth + 1,
            wire=escaped(found.wire) if found.wire else "",
        )
