"""CSV and its relatives. A row is scanned as an object, so that column names give context."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from nymgate_sidecar.scrubbing.jsonlines import LINES_AT_ONCE, scrub_document
from nymgate_sidecar.spans import Detect

_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 50
_LONGEST_CELL = 32 * 2**20


class _Row(NamedTuple):
    cells: list[str]
    written: str


def scrub(lines: Iterable[str], detect: Detect) -> Iterator[str]:
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    csv.field_size_limit(_LONGEST_CELL)
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(sample, delimiter))
    rows = _rows(chain(sample, lines), delimiter)

    # Titles may come first. The header is scanned too, since a file may have none.
    first_rows = list(islice(rows, _SAMPLE_LINES))
    width = max((_filled(row) for row in first_rows), default=0)
    above = next((n for n, row in enumerate(first_rows, 1) if _filled(row) * 2 > width), 0)
    yield from _scrub_rows(first_rows[:above], [], delimiter, detect)

    headings = first_rows[above - 1].cells if above else []
    rows = chain(first_rows[above:], rows)
    while batch := list(islice(rows, LINES_AT_ONCE)):
        yield from _scrub_rows(batch, headings, delimiter, detect)


def _fit(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows share a width above one, and that width. `csv.Sniffer` trips on titles."""
    widths = [len(row) for row in csv.reader(sample, delimiter=delimiter) if len(row) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


def _filled(row: _Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[_Row]:
    written: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            written.append(line)
            yield line

    reader = csv.reader(recorded(), delimiter=delimiter, strict=True)
    try:
        for cells in reader:
            yield _Row(cells, "".join(written))
            written.clear()
    except csv.Error as error:
        line = reader.line_num - len(written) + 1
        raise ValueError(
            f"line {line} is not CSV ({error}): mend it, or use --format text"
        ) from None


def _scrub_rows(
    rows: list[_Row], headings: list[str], delimiter: str, detect: Detect
) -> Iterator[str]:
    documents = [_as_object(headings, row.cells) for row in rows]
    for row, document, spans in zip(rows, documents, detect(documents), strict=True):
        pairs = json.loads(scrub_document(document, spans), object_pairs_hook=list)
        cells = [cell for _, cell in pairs]
        if cells == row.cells:
            yield row.written
            continue
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow(cells)
        yield line.getvalue().removesuffix("\r\n") + row.written[len(row.written.rstrip("\r\n")) :]


def _as_object(headings: list[str], cells: list[str]) -> str:
    """Written by hand, because headings may repeat."""
    pairs = zip_longest(map(str.strip, headings[: len(cells)]), cells, fillvalue="")
    members = (": ".join(json.dumps(part, ensure_ascii=False) for part in pair) for pair in pairs)
    return f"{{{', '.join(members)}}}"
