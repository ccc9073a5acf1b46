"""What a scripted server received, and what it is told to answer."""

import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from functools import cached_property

PSEUDONYM = re.compile(r"([A-Z]+(?:_[A-Z]+)*)_[a-z0-9]{8,}")


def new_id(prefix):
    return f"{prefix}{uuid.uuid4().hex}"


def pseudonyms(text, category=None):
    """The distinct pseudonyms in a text, in order of first appearance."""
    found = (match[0] for match in PSEUDONYM.finditer(text) if category in (None, match[1]))
    return list(dict.fromkeys(found))


def strings(value):
    """Every key and string in a JSON value, and in any JSON that those strings hold."""
    if isinstance(value, dict):
        value = [*value.keys(), *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value
        if value.startswith(("{", "[")):
            try:
                yield from strings(json.loads(value))
            except ValueError:
                return


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict  # names in lower case
    raw: bytes
    hung_up: threading.Event = field(default_factory=threading.Event)
    sent_at: list = field(default_factory=list)  # time.monotonic() of each event sent in answer

    @cached_property
    def json(self):
        return json.loads(self.raw) if self.raw else {}

    @property
    def text(self):
        """All that was sent, with JSON escapes undone, to search for what must not be there."""
        sent = [self.path, self.query, *strings(self.headers), self.raw.decode()]
        return "\n".join([*sent, *strings(self.json)])

    @property
    def prompt(self):
        """The last user text, in whichever API it came."""
        body = self.json
        turns = body.get("messages") or body.get("input") or body.get("prompt") or ""
        if isinstance(turns, str):
            return turns
        for turn in reversed(turns):
            if isinstance(turn, str):
                return turn
            if isinstance(turn, dict) and turn.get("role") == "user":
                content = turn.get("content")
                if isinstance(content, str):
                    return content
                if texts := [part["text"] for part in content or [] if "text" in part]:
                    return "".join(texts)
        return ""

    def pseudonyms(self, category=None):
        return pseudonyms("\n".join(strings(self.json)), category)


@dataclass
class ToolCall:
    name: str
    arguments: dict | str  # a string is sent as it is
    freeform: bool = False  # a Responses custom tool, whose input is not JSON
    id: str = field(default_factory=lambda: new_id("call_"))

    @property
    def encoded(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Reply:
    """One answer. With neither text nor tool calls, it echoes the last user text."""

    text: str | None = None
    tool_calls: list = field(default_factory=list)
    thinking: str | None = None  # signed on Messages, encrypted on Responses
    cited: list = field(default_factory=list)  # parts of the text that get a URL annotation
    input_tokens: int = 10  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 5

    # In place of a generated answer.
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: dict | list | str | bytes | None = None
    events: list | None = None  # whole frames, as strings

    # Delivery.
    cuts: int | list = 5  # characters per delta, or the offsets to cut at
    write_size: int | None = None  # bytes per socket write; None sends each event whole
    delay: float = 0  # seconds before the headers
    gap: float = 0  # seconds between events
    pings: int = 0  # keep-alives after the first event
    stall_after: int | None = None  # events to send before going quiet
    die_after: int | None = None  # events to send before dropping the connection
    end_after: int | None = None  # events to send before ending the HTTP body cleanly

    def deltas(self, text):
        cuts = range(self.cuts, len(text), self.cuts) if isinstance(self.cuts, int) else self.cuts
        pieces = (text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        return [piece for piece in pieces if piece]


class Refusal(Exception):
    """Raised by a dialect to answer with an error, as the real API would."""

    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def frame(data, event=None):
    head = f"event: {event}\n" if event else ""
    return f"{head}data: {json.dumps(data, ensure_ascii=False)}\n\n"
