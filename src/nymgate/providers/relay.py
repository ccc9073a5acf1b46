"""Passes a provider's answer up the stack, noting its usage and refusing a broken one."""

import asyncio
import contextlib
import re
import time
from collections.abc import Awaitable
from typing import Any

import msgspec
from starlette.types import Message, Send

from nymgate.providers.content import begins_answer, summarise
from nymgate.providers.errors import failure_of
from nymgate.providers.outbound import Outbound
from nymgate.providers.provider import Provider
from nymgate.transport import Response, TransportError
from nymgate_middleware.answer import send_whole, stream_body, stream_start
from nymgate_middleware.call import Call
from nymgate_middleware.redaction.jsontext import mended
from nymgate_middleware.routing.failure import UpstreamError
from nymgate_middleware.sse import Event, EventParser, parse_answer
from nymgate_middleware.wire.api import DONE
from nymgate_middleware.wire.shape import Json

# Keep-alives wait this long for a first event, so that a quick failure still gets its own status.
_PING_GRACE_SECONDS = 1
_DRAIN_SECONDS = 1
# A burst of events is relayed in turns with other calls.
_BYTES_AT_ONCE = 32 * 1024
# A provider that keeps a stream alive with empty events must not look silent to the client.
_MAX_HELD_EVENTS = 32
# Text inside a JSON string has its quotes escaped, so it cannot match.
_NOTABLE = re.compile(rb'"(?:usage"\s*:\s*\{|error"(?!\s*:\s*null))')
_PING = Event(b": ping\n\n")


class Relay:
    def __init__(self, call: Call, provider: Provider, outbound: Outbound, send: Send) -> None:
        self._call = call
        self._provider = provider
        self._route = outbound.route
        self._api = outbound.api
        self._translation = outbound.translation
        self._send = send
        self._streamed = outbound.streamed

    async def answer(self, response: Response) -> None:
        try:
            if response.headers.get("content-type", "").startswith("text/event-stream"):
                # In a task of its own, an event wakes this one frame and not those of all layers.
                await asyncio.create_task(self._stream(response))
            else:
                await self._whole(response.status, await response.read_all())
        except (ValueError, RecursionError):
            raise UpstreamError(
                "bad_answer", "The provider's answer is malformed.", status=200
            ) from None

    async def _whole(self, status: int, raw: bytes) -> None:
        if raw or not self._call.resource:
            try:
                summary = summarise(raw)
            except ValueError:
                # A limit on tokens may have cut a character in half.
                summary = summarise(raw := mended(raw))
            # A stored response that failed is still the answer to a request to read it.
            if summary.error and not (self._call.resource and summary.object == "response"):
                raise failure_of(self._call, self._provider, 200, raw)
            if self._streamed:
                raise UpstreamError("bad_answer", "The provider did not stream.", status=status)
            if not summary.answers(self._route):
                raise ValueError("this JSON is no answer")
            usage = self._note_usage({"usage": summary.usage})
            if self._translation:
                answer = self._translation.answer({**(parse_answer(raw) or {}), "usage": usage})
                raw = msgspec.json.encode(answer)
        await send_whole(self._send, status, raw)

    async def _stream(self, response: Response) -> None:
        call, parser, began = self._call, EventParser(), time.monotonic()
        pending: list[Event] = []
        chunk: bytes | None = None
        unread = b""
        while chunk != b"":
            if unread:
                await asyncio.sleep(0)
            else:
                unread = await response.read()
            chunk, unread = unread[:_BYTES_AT_ONCE], unread[_BYTES_AT_ONCE:]
            events = parser.feed(chunk) if chunk else _unclosed_event(parser)
            ended, failure = False, None
            for event in events:
                notable = _NOTABLE.search(event.raw) or b"error\n" in event.raw
                if notable and (failure := self._inspect(event)):
                    break
                pending += self._translated(event) if self._translation else [event]
                call.answering = call.answering or self._begins_answer(event)
                if ended := self._api.ends_stream(event):
                    break
            call.answering = call.answering or len(pending) > _MAX_HELD_EVENTS
            if call.answering:
                if pending or ended:
                    await self._pass_on(stream_body(pending, more=not ended))
                pending = []
            elif ended:
                raise UpstreamError("bad_answer", "The provider's stream was empty.", status=200)
            elif time.monotonic() - began > _PING_GRACE_SECONDS and not failure:
                # The opening events wait for content, so that another candidate can still answer.
                if pings := [event for event in pending if not _is_content(event)]:
                    await self._pass_on(stream_body(pings, more=True))
                pending = [event for event in pending if _is_content(event)]
            if failure:
                raise failure
            if ended:
                await _drain(response)
                return
        raise UpstreamError("connection", "The provider's stream ended before its last event.")

    def _begins_answer(self, event: Event) -> bool:
        return _is_content(event) if self._call.resource else begins_answer(self._api, event)

    def _pass_on(self, message: Message) -> Awaitable[None]:
        return self._start_with(message) if self._call.status is None else self._send(message)

    async def _start_with(self, message: Message) -> None:
        await self._send(stream_start())
        await self._send(message)

    def _inspect(self, event: Event) -> UpstreamError | None:
        data = event.json or {}
        if isinstance(holder := self._api.usage_holder(data), dict):
            usage = self._note_usage(holder)
            if usage and self._translation:
                holder["usage"] = usage
        groq = data.get("x_groq")
        failed = data.get("error") or (isinstance(groq, dict) and groq.get("error"))
        first_failed = event.name == "response.failed" and not self._call.answering
        if failed or first_failed or event.name == "error":
            return failure_of(self._call, self._provider, 200, event.data or b"")
        return None

    def _note_usage(self, holder: Json) -> Any:
        usage = self._provider.flavour.usage(holder)
        if isinstance(usage, dict):
            self._call.usage = self._api.usage(usage, self._call.usage)
        return usage

    def _translated(self, event: Event) -> list[Event]:
        assert self._translation is not None and self._call.route is not None
        if not _is_content(event):
            return [_PING]
        if event.json is None and not self._api.ends_stream(event):
            raise ValueError("an event is not JSON")
        return [*map(self._call.route.api.frame, self._translation.events(event.json))]


def _unclosed_event(parser: EventParser) -> list[Event]:
    """Some servers leave out the blank line after the last event. One cut short stays unread."""
    whole = [e for e in parser.feed(b"\n\n") if e.json or (e.data or b"").strip() == DONE]
    return [Event(event.raw.rstrip() + b"\n\n") for event in whole]


def _is_content(event: Event) -> bool:
    return bool(event.data) and not (b"ping" in event.raw and event.name == "ping")


async def _drain(response: Response) -> None:
    """Read on to the body's end, without which the connection cannot be used again."""
    with contextlib.suppress(TimeoutError, TransportError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            await response.read_all()
