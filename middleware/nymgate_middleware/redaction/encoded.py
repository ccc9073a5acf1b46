"""Files written into a text in base64, where nothing in them can be read."""

import re
from collections.abc import Iterator

BINARY_TYPES = ("image/", "audio/", "video/", "application/pdf")

# How PNG, JPEG, GIF, TIFF, WebP and WAV, MP3, Ogg, PDF and Office files begin.
_SIGNATURES = (
    *("iVBORw0KGg", "/9j/", "R0lGOD", "SUkqA", "UklGR", "SUQz", "T2dnU", "JVBERi0", "UEsDB"),
)
_MARKS = (";base64,", *_SIGNATURES)
_DIGIT = r"[\w+/-]"
_FILE = re.compile(
    rf"""
    (?: data: (?P<type>[\w.+/-]{{0,100}}) (?:;[\w.=-]{{1,60}}){{0,4}} ;base64,
      | (?<!{_DIGIT}) (?=(?:{"|".join(_SIGNATURES)}) {_DIGIT}{{50}})
    )
    {_DIGIT}{{8,}}+
    (?: (?<={_DIGIT}{{40}}) \r?\n {_DIGIT}++ (?![ ]) )*+  # wrapped lines
    =*
    """,
    re.ASCII | re.VERBOSE,
)


def encoded_files(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each file's start and end, and whether it is known to be binary."""
    if any(mark in text for mark in _MARKS):
        for file in _FILE.finditer(text):
            yield *file.span(), file["type"] is None or file["type"].startswith(BINARY_TYPES)


def without_files(text: str) -> str:
    """`text` with spaces in place of each file."""
    parts, done = [], 0
    for start, end, _ in encoded_files(text):
        parts += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*parts, text[done:]])
