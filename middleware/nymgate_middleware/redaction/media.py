"""Attachments: a text file is opened for scanning, and what cannot be read does not leave."""

import base64
import codecs
import re
from typing import Any
from urllib.parse import unquote_to_bytes

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.encoded import BINARY_TYPES
from nymgate_middleware.wire.api import objects
from nymgate_middleware.wire.parts import CACHE_HINTS, MEDIA
from nymgate_middleware.wire.shape import Json, Shape
from nymgate_middleware.wire.walk import Slot, Walk

_DATA_URL = re.compile(r"data:([^,;]*)((?:;[\w.=-]+)*),", re.ASCII)
_CHARSET = re.compile(r";charset=([\w-]+)", re.ASCII | re.IGNORECASE)
# Python decodes these too, and in quadratic time.
_NO_CHARSETS = ("punycode", "idna")
_PAYLOADS = [
    name
    for name in (*MEDIA.fields, "url")
    if name not in ("type", "detail", "file", "source", *CACHE_HINTS)
]
_FILE_PARTS = ("file", "input_file", "document")


class FileSlot(Slot):
    """A text file in base64 or a data URL."""

    text: str = ""
    # What precedes the base64 when the file is written back.
    head: str = ""

    def read(self) -> str:
        return self.text

    def write(self, text: str) -> None:
        self.holder[self.key] = self.head + base64.b64encode(text.encode()).decode()


class RequestWalk(Walk):
    def __init__(self, conversation: Any, allow_media: bool) -> None:
        super().__init__()
        self.removed = 0
        self._allow_media = allow_media
        turns = objects(conversation)
        users = [turn for turn in turns if turn.get("role") == "user"]
        # An agent may put what a tool returned beside the result, rather than in it.
        newest = [turn for turn in users[-1:] if not _carries_tool_result(turn)]
        self._earlier = {id(turn) for turn in turns if "role" in turn} - {*map(id, newest)}

    def attachment(self, holder: Any, key: Any, shape: Shape) -> bool:
        part = holder[key]
        if file := self._text_file(part):
            first = len(self.slots)
            self.enter(part, shape)
            # The walk takes wrapped base64 for text, and masking that would undo the file's own.
            others = [
                s for s in self.slots[first:] if s.holder is not file.holder or s.key != file.key
            ]
            self.slots[first:] = [file, *others]
            return False
        # A file that the provider keeps does not leave. The ownership layer checks whose it is.
        if self._allow_media or _payloads(part)[1] == ["file_id"]:
            return True
        if not (id(self.turn) in self._earlier or self.by_tool or self.by_model or shape.by_model):
            raise GatewayError(
                "unredactable_content",
                "The request has an image, audio or binary file, which cannot be checked for "
                "personal data. Send its text instead, or have root set `redaction.allow_media`.",
            )
        holder[key] = dict(shape.stand_in or {})
        self.removed += 1
        return False

    def _text_file(self, part: Json) -> FileSlot | None:
        if part.get("type") not in _FILE_PARTS:
            return None
        holder, payloads = _payloads(part)
        if len(payloads) != 1 or type(payload := holder[payloads[0]]) is not str:
            return None
        if url := _DATA_URL.match(payload):
            kind, options, payload = url[1], url[2], payload[url.end() :]
            head = f"data:{kind};base64,"
        elif payloads[0].endswith("data"):
            kind, options, head = str(holder.get("media_type")), ";base64", ""
        else:
            return None
        text = None if kind.lower().startswith(BINARY_TYPES) else _decoded(payload, options)
        if text is None:
            return None
        return FileSlot(holder, payloads[0], False, False, self.epoch, None, text=text, head=head)


def _payloads(part: Json) -> tuple[Json, list[str]]:
    """The object that holds an attachment's content, and the fields that carry any."""
    nested = objects([part.get("file"), part.get("source")])
    fields = [name for holder in (part, *nested) for name in _PAYLOADS if holder.get(name)]
    holder = nested[0] if nested else part
    return holder, fields if all(name in holder for name in fields) else []


def _carries_tool_result(turn: Json) -> bool:
    return any(part.get("type") == "tool_result" for part in objects(turn.get("content")))


def _decoded(payload: str, options: str) -> str | None:
    charset = _CHARSET.search(options)
    try:
        data = unquote_to_bytes(payload)
        if options.endswith(";base64"):
            data = base64.b64decode(b"".join(data.split()), validate=True)
        if (codec := codecs.lookup(charset[1] if charset else "utf-8").name) in _NO_CHARSETS:
            return None
        text = data.decode(codec)
        text.encode()
    except (ValueError, LookupError):
        return None
    return None if "\0" in text or text.startswith("%PDF") else text
