"""JSON, one document a line. Only strings and numbers with a finding change."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter

from nymgate_sidecar.scrubbing.replacing import replace
from nymgate_sidecar.spans import Detect, Span, merge

LINES_AT_ONCE = 200

_LITERAL = re.compile(r'"(?P<string>(?:[^"\\]|\\.)*+)"(?P<colon>\s*:)?|(?P<number>-?\d[\d.eE+-]*)')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.")


def scrub(lines: Iterable[str], detect: Detect) -> Iterator[str]:
    checked = (_checked(number, line) for number, line in enumerate(lines, 1))
    while batch := list(islice(checked, LINES_AT_ONCE)):
        yield from map(scrub_document, batch, detect(batch))


def scrub_whole(lines: Iterable[str], detect: Detect) -> Iterator[str]:
    """One document over any number of lines."""
    document = _checked(1, "".join(lines))
    yield scrub_document(document, detect([document])[0])


def _checked(first_line: int, document: str) -> str:
    try:
        if document.strip():
            json.loads(document)
    except json.JSONDecodeError as error:
        line = first_line + document.rstrip()[: error.pos].count("\n")
        raise ValueError(
            f"line {line} is not JSON ({error.msg}): mend it, or use --format text"
        ) from None
    except RecursionError:
        raise ValueError(f"line {first_line} is nested too deeply: use --format text") from None
    return document


def scrub_document(document: str, spans: list[Span]) -> str:
    """Replace within literals, so that the document stays valid whatever the spans cover."""
    keys: Counter[str] = Counter()

    def scrubbed(literal: re.Match[str]) -> str:
        start, end = literal.span("number" if literal["number"] else "string")
        first = bisect_right(spans, start, key=attrgetter("end"))
        inside = spans[first : bisect_left(spans, end, key=attrgetter("start"))]
        if not inside or start == end:
            return literal[0]
        value = document[start:end]
        escapes = [escape.span() for escape in _ESCAPE.finditer(value)]
        value = replace(value, merge(_within(span, start, end, escapes) for span in inside))
        if literal["colon"]:
            # Equal keys would overwrite each other in whatever reads the result.
            keys[value] += 1
            value += f" {keys[value]}" if keys[value] > 1 else ""
        return f'"{value}"{literal["colon"] or ""}'

    return _LITERAL.sub(scrubbed, document) if spans else document


def _within(span: Span, start: int, end: int, escapes: list[tuple[int, int]]) -> Span:
    """The part of a span in one literal, counted from its start, and widened to whole escapes."""

    def escape_around(offset: int) -> tuple[int, int]:
        index = bisect_left(escapes, (offset,)) - 1
        return escapes[index] if index >= 0 and offset < escapes[index][1] else (offset, offset)

    return span._replace(
        start=escape_around(max(span.start, start) - start)[0],
        end=escape_around(min(span.end, end) - start)[1],
    )
