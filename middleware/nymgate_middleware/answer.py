"""Sending an answer up the stack, and reading one on its way."""

from collections.abc import Awaitable, Iterable
from typing import Any

import msgspec
from starlette.types import Message, Send

from nymgate_middleware.sse import Event, EventParser, parse_answer

# What was read of a body travels beside its bytes, so that no layer cuts or parses them again.
_EVENTS = "nymgate.events"
_WHOLE = "nymgate.whole"
_EVENT_STREAM = b"text/event-stream"

Headers = Iterable[tuple[bytes, bytes]]


class Whole(msgspec.Struct):
    """An answer that is no stream. It is parsed when first asked, and only then."""

    raw: bytes
    _json: dict[str, Any] | None = None

    @property
    def json(self) -> dict[str, Any]:
        """Empty unless it is a JSON object."""
        if self._json is None:
            self._json = parse_answer(self.raw) or {}
        return self._json


def whole_of(message: Message) -> Whole:
    """For a message that holds all of an answer."""
    whole: Whole = message.get(_WHOLE) or Whole(message.get("body", b""))
    message[_WHOLE] = whole
    return whole


def events_of(message: Message) -> list[Event]:
    """For a message that holds only whole events."""
    return message.get(_EVENTS) or EventParser().feed(message.get("body", b""))


async def send_whole(
    send: Send,
    status: int,
    body: bytes,
    headers: Headers = ((b"content-type", b"application/json"),),
) -> None:
    await send(_whole_start(status, headers, len(body)))
    await send({"type": "http.response.body", "body": body})


async def send_stream(send: Send, body: bytes) -> None:
    """Send at once a stream that was kept."""
    await send(stream_start())
    await send(stream_body(EventParser().feed(body), more=False))


def _whole_start(status: int, headers: Headers, length: int) -> Message:
    headers = [*headers, (b"content-length", b"%d" % length)]
    return {"type": "http.response.start", "status": status, "headers": headers}


def stream_start() -> Message:
    headers = [
        (b"content-type", _EVENT_STREAM + b"; charset=utf-8"),
        (b"cache-control", b"no-cache"),
        (b"x-accel-buffering", b"no"),
    ]
    return {"type": "http.response.start", "status": 200, "headers": headers}


def stream_body(events: list[Event], *, more: bool) -> Message:
    body = events[0].raw if len(events) == 1 else b"".join([event.raw for event in events])
    return {"type": "http.response.body", "body": body, "more_body": more, _EVENTS: events}


class Tap:
    """A `send` that shows a subclass the answer, whole or event by event, and lets it change it."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._start: dict[str, Any] = {}
        self._parser: EventParser | None = None
        self._chunks: list[bytes] = []

    async def on_whole(self, status: int, answer: Whole) -> Whole:
        return answer

    def on_events(self, events: list[Event], last: bool) -> list[Event]:
        return events

    def __call__(self, message: Message) -> Awaitable[None]:
        """No coroutine, since each event of a stream passes here."""
        if self._parser is None:
            return self._take(message)
        body, more = message.get("body", b""), message.get("more_body", False)
        events = self.on_events(message.get(_EVENTS) or self._parser.feed(body), not more)
        unchanged = len(events) == 1 and events[0].raw is body
        return self._send(message if unchanged else stream_body(events, more=more))

    async def _take(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = [pair for pair in message["headers"] if pair[0] != b"content-length"]
            self._start = {**message, "headers": headers}
            if dict(headers).get(b"content-type", b"").startswith(_EVENT_STREAM):
                self._parser = EventParser()
                await self._send(self._start)
            return

        self._chunks.append(message.get("body", b""))
        if not message.get("more_body"):
            status = self._start["status"]
            whole = message.get(_WHOLE) or Whole(b"".join(self._chunks))
            whole = await self.on_whole(status, whole)
            await self._send(_whole_start(status, self._start["headers"], len(whole.raw)))
            await self._send({"type": "http.response.body", "body": whole.raw, _WHOLE: whole})
