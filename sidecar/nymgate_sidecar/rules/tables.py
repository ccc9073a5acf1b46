"""Cells known by their column, in CSV, tab-separated and Markdown tables, and in SQL's INSERT."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nymgate_sidecar.rules.fields import category_of_key
from nymgate_sidecar.rules.labels import label_of_key
from nymgate_sidecar.rules.secrets import names
from nymgate_sidecar.rules.values import is_distinctive, is_placeholder
from nymgate_sidecar.spans import Span

_HEADING = r""" {0,24}+"?[^\W\d][\w ./()#-]{0,40}+"? {0,24}+"""
_HEADER = re.compile(
    rf"^\ufeff?\|?{_HEADING}([,;\t|]){_HEADING}(?:\1{_HEADING})*+\1?\r?$", re.MULTILINE
)
_LONGEST_HEADER = 1000
_CELL = {mark: re.compile(rf'[{mark}] *+(?:"((?:[^"]|"")*+)"|([^{mark}]*+))') for mark in ",;\t|"}
_QUOTED_ROW = re.compile(r'(?:"[^"]{0,500}+"|[^\n"])++')
_SQL_COLUMNS = re.compile(r"""\(([\w\s,"`]{1,1000}+)\)\s{0,16}values""", re.IGNORECASE)
_SQL_ROW = re.compile(r"[\s,]*+(\((?:'[^']*+'|\([^()]*+\)|[^'()])*+)\)")
_SQL_CELL = re.compile(r"[(,]\s*+(?:'((?:[^']|'')*+)'|(\d++)|[^,]*+)")
_WORDS = r"[^\W_][\w ,.'’&#/ºª°-]{1,120}"
_SHAPES = {
    category: re.compile(shape)
    for category, shape in {
        "PHONE": r"[+(]{0,2}\d(?:[ ()./-]{0,3}\d){6,14}",
        "CARD": r"\d(?:[ -]?\d){11,18}",
        "GOVID": r"(?=(?:\D*\d){4})[A-Za-z0-9 ./-]{6,24}",
        "BIRTHDATE": r"(?=.*\d\d)[\w ,./-]{6,24}",
        "AMOUNT": r"-?\d[\d ,.']{1,20}",
        "SECRET": r"\S{3,}",
        "PERSON": r"[^\W\d_](?:[^\W\d_]|[ ,.'’-]){1,80}",
        "ADDRESS": _WORDS,
        "LOCATION": _WORDS,
        "ORGANIZATION": _WORDS,
    }.items()
}


class Header(NamedTuple):
    line: str
    end: int
    delimiter: str
    # One for each column: its category, if its heading tells.
    categories: list[str | None]


def headers(text: str) -> Iterator[Header]:
    """Lines that are all headings, at least one of them telling."""
    for match in _HEADER.finditer(text):
        arguments = ", " in match[0] and match[0].startswith(" ")
        if len(match[0]) <= _LONGEST_HEADER and not arguments:
            categories = [_category(cell) for _, cell in _cells(match[0], match[1])]
            if any(categories):
                yield Header(match[0], match.end(), match[1], categories)


def find(text: str) -> Iterator[Span]:
    if "\n" in text:
        yield from _delimited(text)
    if "VALUES" in text or "values" in text:
        yield from _inserted(text)


def _inserted(text: str) -> Iterator[Span]:
    for columns in _SQL_COLUMNS.finditer(text):
        categories = [_category(name.strip(' \n"`')) for name in columns[1].split(",")]
        position = columns.end()
        while row := _SQL_ROW.match(text, position):
            cells = [_content(cell) for cell in _SQL_CELL.finditer(text, *row.span(1))]
            if len(cells) == len(categories):
                yield from _row(categories, cells, 0)
            position = row.end()


def _delimited(text: str) -> Iterator[Span]:
    found = list(headers(text))
    header_lines = {header.line for header in found}
    position = 0
    for header in found:
        if header.end < position:
            continue
        position = header.end + 1
        misfits = 0
        # A piece of a long table opens in the middle of a row, and exports have empty rows.
        while position < len(text) and misfits < 3:
            line, cells = _next_row(text, position, header)
            if line in header_lines and (misfits or line == header.line):
                break
            fits = len(cells) == len(header.categories)
            if fits:
                yield from _row(header.categories, cells, position - 1)
            misfits = 0 if fits else misfits + 1
            position += len(line) + 1


def _next_row(text: str, position: int, header: Header) -> tuple[str, list[tuple[int, str]]]:
    """A line; or several, where a quoted cell holds line ends."""
    end = text.find("\n", position)
    line = text[position : end if end >= 0 else None]
    if line.count('"') % 2 and (row := _QUOTED_ROW.match(text, position)):
        cells = _cells(row[0], header.delimiter)
        if len(cells) == len(header.categories):
            return row[0], cells
    return line, _cells(line, header.delimiter)


def _row(categories: list[str | None], cells: list[tuple[int, str]], offset: int) -> Iterator[Span]:
    for category, (start, value) in zip(categories, cells, strict=True):
        if category and _SHAPES[category].fullmatch(value) and not is_placeholder(value):
            yield Span(offset + start, offset + start + len(value), category, is_distinctive(value))


def _cells(line: str, delimiter: str) -> list[tuple[int, str]]:
    """Each cell's offset, counting from 1, and its text. The `csv` module gives no offsets."""
    return [_content(cell) for cell in _CELL[delimiter].finditer(delimiter + line)]


def _content(cell: re.Match[str]) -> tuple[int, str]:
    group = cell.lastindex
    return (cell.start(group), cell[group].rstrip()) if group else (0, "")


def _category(heading: str) -> str | None:
    if heading.count(" ") > 3:
        return None
    for name in names.find(heading):
        if name.end == len(heading) and name.kind is not names.Kind.VAGUE:
            return None if name.text.lower() == "pass" else "SECRET"
    category = category_of_key(heading) or label_of_key(heading)
    return category if category in _SHAPES else None
