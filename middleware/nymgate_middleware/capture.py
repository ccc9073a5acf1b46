"""Samples what crosses the line below redaction, for a tenant whose calls are being debugged."""

import random
import time
from dataclasses import dataclass
from typing import Any, Protocol

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.answer import Tap, Whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.sse import Event, parse_object

MAX_BODY_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    request_id: str
    key_id: str
    route: str
    served_by: str | None
    status: int | None
    error: str | None
    duration_ms: int
    # Both bodies are null unless the call was redacted. A stream or a cut body is text.
    redacted: bool
    request: dict[str, Any] | str | None
    response: dict[str, Any] | str | None
    truncated: bool


class Samples(Protocol):
    def keep(self, tenant: str, sample: Sample, seconds: int) -> None:
        """Never waits or raises."""


class Capture:
    def __init__(self, app: ASGIApp, samples: Samples) -> None:
        self.app = app
        self.samples = samples

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        wanted = call.identity.capture if call.identity else None
        if not (wanted and wanted.enabled and random.random() < wanted.sample_rate):
            await self.app(scope, receive, send)
            return

        copy = _Copy(send, call)
        try:
            await self.app(scope, receive, copy)
        except GatewayError as refusal:
            copy.status, copy.error = refusal.status, refusal.code
            raise
        finally:
            self.samples.keep(call.tenant, copy.sample(), wanted.ttl_seconds)


class _Copy(Tap):
    def __init__(self, send: Send, call: Call) -> None:
        super().__init__(send)
        # Those of the refusal, if there was one.
        self.status: int | None = None
        self.error: str | None = None
        self._call = call
        self._began = time.monotonic()
        self._request = call.payload()[: MAX_BODY_BYTES + 1]
        self._response = bytearray()

    async def on_whole(self, status: int, answer: Whole) -> Whole:
        self._note(answer.raw)
        return answer

    def on_events(self, events: list[Event], last: bool) -> list[Event]:
        for event in events:
            self._note(event.raw)
        return events

    def sample(self) -> Sample:
        call = self._call
        assert call.route is not None and call.identity is not None
        # What a trusted provider has stored from earlier calls was never masked.
        redacted = call.redacted and not (call.candidate and call.candidate.trusted)
        return Sample(
            request_id=call.id,
            key_id=call.identity.key_id,
            route=call.route.path,
            served_by=call.candidate.name if call.candidate else None,
            status=call.status or self.status,
            error=self.error,
            duration_ms=round((time.monotonic() - self._began) * 1000),
            redacted=redacted,
            request=_readable(self._request) if redacted else None,
            response=_readable(bytes(self._response)) if redacted else None,
            truncated=redacted and max(len(self._request), len(self._response)) > MAX_BODY_BYTES,
        )

    def _note(self, part: bytes) -> None:
        self._response += part[: MAX_BODY_BYTES + 1 - len(self._response)]


def _readable(body: bytes) -> dict[str, Any] | str | None:
    kept = body[:MAX_BODY_BYTES]
    return parse_object(kept) or kept.decode(errors="replace") or None
