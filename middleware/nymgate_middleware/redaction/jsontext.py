"""JSON strings inside a text, which may be prose around JSON, JSON Lines, or cut short.

Whether a place is inside a string depends only on the text before it. So masking, which sees a
whole text, and restoring, which sees a stream, always agree on how a value has to be escaped.
"""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto

# JSON inside a string inside JSON, and so on. Deeper than this, escapes are left as they stand.
MAX_DEPTH = 8

# A key's end opens JSON too, since agents read and edit a file a few lines at a time.
_OPENING = re.compile(r'[{\[]|"[ \t]?(?=: ?")')
# As `cat -n`, `grep -n` and agents' tools put before each line.
_LINE_NUMBER = re.compile(r"\n *\d+[\t→:-]")
_BETWEEN_STRINGS = re.compile(r"[ \t\r\n{}\[\],:0-9+.Eaeflnrstu→-]*")
_STRING_BODY = re.compile(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_HALF_PAIR = re.compile(r"\\u[dD][89a-fA-F]..")
_SURROGATE = re.compile("[\ud800-\udfff]")
_COLON = re.compile(r'"\s*:')


class _State(Enum):
    PROSE = auto()
    JSON = auto()
    STRING = auto()


class Lexer:
    """With `quoted`, a quote at the very start opens a string. In prose it opens a quotation."""

    def __init__(self, quoted: bool = False) -> None:
        self._state = _State.PROSE
        self._previous = ""
        self._quoted = quoted

    @property
    def in_string(self) -> bool:
        return self._state is _State.STRING

    def feed(self, text: str) -> Iterator[tuple[int, int]]:
        """The span between the quotes of each string. One that goes on from before starts at 0."""
        at = 0
        if self._quoted and text:
            self._quoted = False
            if text[0] == '"':
                at, self._state = 1, _State.STRING
        while True:
            if self._state is _State.PROSE:
                if not (opening := _OPENING.search(text, at)):
                    return
                at, self._state = opening.end(), _State.JSON
                self._previous = text[opening.start()]
            if self._state is _State.JSON:
                end = _end(_BETWEEN_STRINGS, text, at)
                between = text[at:end]
                between = _LINE_NUMBER.sub("", between) if "\n" in between else between
                self._previous = between.rstrip()[-1:] or self._previous
                if end == len(text):
                    return
                at = end + 1
                opens = text[end] == '"' and self._previous in "{[,:"
                self._state = _State.STRING if opens else _State.PROSE
            if self._state is _State.STRING:
                end = _end(_STRING_BODY, text, at)
                yield at, end
                if end == len(text):
                    return
                at, self._previous = end + 1, '"'
                self._state = _State.JSON if text[end] == '"' else _State.PROSE


class Nesting:
    """Follows how many JSON strings enclose the end of a growing text."""

    def __init__(self, room: int = MAX_DEPTH, quoted: bool = False) -> None:
        self._lexer = Lexer(quoted)
        self._room = room
        self._inner: Nesting | None = None

    def feed(self, text: str) -> int:
        strings = list(self._lexer.feed(text)) if self._room else []
        if not self._lexer.in_string:
            return 0
        start, end = strings[-1]
        if start or self._inner is None:
            self._inner = Nesting(self._room - 1)
        return 1 + self._inner.feed(unescaped(text[start:end]))


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def is_quoted(text: str) -> bool:
    """Whether `text` is one JSON string with escapes, as a tool gives by serialising its text."""
    if not text.startswith('"') or "\\" not in text:
        return False
    return text[_end(_STRING_BODY, text, 1) :].rstrip() == '"'


def mended(raw: bytes) -> bytes:
    """JSON with U+FFFD for each broken character, which a strict parser would refuse."""
    text = raw.decode(errors="replace")
    return _ESCAPE.sub(lambda e: "\ufffd" if _HALF_PAIR.fullmatch(e[0]) else e[0], text).encode()


def is_key(text: str, end: int) -> bool:
    """Whether the string that ends at `end` is an object's key."""
    return _COLON.match(text, end) is not None


def escaped(text: str, times: int = 1) -> str:
    for _ in range(times):
        text = json.dumps(text, ensure_ascii=False)[1:-1]
    return text


def unescaped(raw: str, times: int = 1) -> str:
    for _ in range(times):
        if "\\" in raw:
            raw = json.loads(f'"{raw}"')
            raw = raw if raw.isascii() else _SURROGATE.sub("\ufffd", raw)
    return raw


def raw_offsets(raw: str, offsets: list[int]) -> list[int]:
    """Where each of the rising `offsets` of the unescaped text lies in `raw`."""
    escapes = _ESCAPE.finditer(raw)
    escape, shift, moved = next(escapes, None), 0, []
    for offset in offsets:
        while escape and escape.start() - shift < offset:
            shift += len(escape[0]) - 1
            escape = next(escapes, None)
        moved.append(offset + shift)
    return moved
