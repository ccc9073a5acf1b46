"""Server-sent events: cutting a byte stream into events, and writing them."""

import re
from codecs import BOM_UTF8
from typing import Any

import msgspec

from nymgate_middleware.redaction.jsontext import mended

MAX_EVENT_BYTES = 64 * 2**20

_UNREAD: Any = object()
_ONE_DATA_LINE = re.compile(rb"(?:event:.*+\n)?data: ?+(.*+)\n\n")
_CR = ord("\r")


class Event:
    """One frame, with its closing blank line. It is parsed when first asked, and only then."""

    __slots__ = ("_data", "_json", "raw")

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self._data: bytes | None = _UNREAD
        self._json: dict[str, Any] | None = _UNREAD

    @classmethod
    def of(cls, data: dict[str, Any], name: str | None = None) -> "Event":
        head = b"event: %s\n" % name.encode() if name else b""
        # `data` is not kept: it may share objects with other events, and layers change `json`.
        return cls(b"%sdata: %s\n\n" % (head, msgspec.json.encode(data)))

    @property
    def name(self) -> str | None:
        """The `event:` line, or failing that the `type` in the data."""
        if names := self._values(b"event:"):
            return names[-1].decode(errors="replace")
        kind = self.json and self.json.get("type")
        return kind if isinstance(kind, str) else None

    @property
    def data(self) -> bytes | None:
        """None for a comment."""
        if self._data is _UNREAD:
            usual = _ONE_DATA_LINE.fullmatch(self.raw)
            lines = [usual[1]] if usual else self._values(b"data:")
            self._data = b"\n".join(lines) if lines else None
        return self._data

    @property
    def json(self) -> dict[str, Any] | None:
        """None unless the data is a JSON object."""
        if self._json is _UNREAD:
            self._json = parse_answer(self.data or b"")
        return self._json

    def rewrite(self) -> None:
        """Bring `raw` in line with changes made to `json`."""
        self._data = msgspec.json.encode(self._json)
        kept = [line for line in self.raw.split(b"\n") if line and not line.startswith(b"data:")]
        self.raw = b"\n".join([*kept, b"data: %s\n\n" % self._data])

    def _values(self, field: bytes) -> list[bytes]:
        return [
            line[len(field) :].removeprefix(b" ")
            for line in self.raw.split(b"\n")
            if line.startswith(field)
        ]


def parse_object(data: bytes) -> dict[str, Any] | None:
    try:
        parsed = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def parse_answer(data: bytes) -> dict[str, Any] | None:
    """As `parse_object`, though a limit on tokens may have cut a character in half."""
    parsed = parse_object(data)
    if parsed is None and b"{" in data:
        return parse_object(mended(data))
    return parsed


class EventParser:
    """Yields whole events however the bytes were cut. Line ends come out as LF."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._after_cr = False
        self._begun = False

    def feed(self, chunk: bytes) -> list[Event]:
        if self._after_cr and chunk:
            self._after_cr = False
            chunk = chunk.removeprefix(b"\n")
        if _CR in chunk:
            self._after_cr = chunk.endswith(b"\r")
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self._partial:
            if b"\n\n" not in self._partial[-1:] + chunk:
                self._partial += chunk
                if len(self._partial) > MAX_EVENT_BYTES:
                    raise ValueError(f"a stream event is over {MAX_EVENT_BYTES >> 20} MiB")
                return []
            chunk = bytes(self._partial) + chunk
            self._partial.clear()
        elif self._begun and 0 <= chunk.find(b"\n\n") == len(chunk) - 2:
            return [Event(chunk)]
        *frames, rest = chunk.split(b"\n\n")
        self._partial += rest
        if frames and not self._begun:
            self._begun = True
            frames[0] = frames[0].removeprefix(BOM_UTF8)
        return [Event(frame + b"\n\n") for frame in frames]
