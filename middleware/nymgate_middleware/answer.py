"""Sending an answer up the stack, and reading one on its way."""

from collections.abc import Iterable
from typing import Any

from starlette.types import Message, Send

from nymgate_middleware.sse import Event, EventParser

# Events travel beside their bytes, so that no layer cuts or parses them again.
_EVENTS = "nymgate.events"
_EVENT_STREAM = b"text/event-stream"

Headers = Iterable[tuple[bytes, bytes]]


async def send_whole(
    send: Send,
    status: int,
    body: bytes,
    headers: Headers = ((b"content-type", b"application/json"),),
) -> None:
    headers = [*headers, (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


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

    async def on_whole(self, status: int, body: bytes) -> bytes:
        return body

    async def on_events(self, events: list[Event], last: bool) -> list[Event]:
        return events

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = [pair for pair in message["headers"] if pair[0] != b"content-length"]
            self._start = {**message, "headers": headers}
            if dict(headers).get(b"content-type", b"").startswith(_EVENT_STREAM):
                self._parser = EventParser()
                await self._send(self._start)
            return

        more = message.get("more_body", False)
        if self._parser:
            events = message.get(_EVENTS) or self._parser.feed(message.get("body", b""))
            await self._send(stream_body(await self.on_events(events, not more), more=more))
            return

        self._chunks.append(message.get("body", b""))
        if not more:
            status = self._start["status"]
            body = await self.on_whole(status, b"".join(self._chunks))
            await send_whole(self._send, status, body, self._start["headers"])
