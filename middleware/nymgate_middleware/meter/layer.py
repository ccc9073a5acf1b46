"""The meter layer. A call's row is in the journal before its answer's last byte leaves."""

import copy
import time
from collections.abc import Awaitable, Callable
from typing import Protocol

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.call import CLIENT_CLOSED, Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.meter.answer import Watch
from nymgate_middleware.meter.output import choices, is_billed, output_limit
from nymgate_middleware.meter.row import Row
from nymgate_middleware.meter.stored import Stored, StoredResponses
from nymgate_middleware.meter.tab import SCOPE_KEY, Tab, bill
from nymgate_middleware.meter.users import EndUsers
from nymgate_middleware.wire.api import Usage

_MAX_CHARACTERS = 200


class Books(Protocol):
    users: EndUsers
    stored: StoredResponses
    # The length presumed for an answer that has no limit and was never seen.
    output_tokens: int

    def record(self, row: Row) -> None:
        """Once this returns, the row outlives the process."""

    def correct(self, row: Row) -> None:
        """Replace the estimate that was recorded for the same call."""


class Meter:
    def __init__(
        self, app: ASGIApp, books: Books, admit_hit: Callable[[Tab], Awaitable[None]]
    ) -> None:
        """`admit_hit` counts a cached answer against caps on requests, as it skips the budget."""
        self.app = app
        self.books = books
        self.admit_hit = admit_hit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        tab = scope[SCOPE_KEY] = Tab(call, self._new_row(call))
        if type(previous := call.body.get("previous_response_id")) is str:
            stored = await self.books.stored.recall(call, previous)
            tab.context = stored.tokens if stored else None
        reading = _Reading(self, tab, send)
        try:
            await self.app(scope, receive, reading.send)
        except GatewayError as error:
            await reading.finish(error.status, failed=True)
            raise
        except Exception:
            await reading.finish(500, failed=True)
            raise
        finally:
            if reading.open:
                await reading.finish(CLIENT_CLOSED)

    def _new_row(self, call: Call) -> Row:
        assert call.identity and call.route
        tenant, label = call.tenant, call.headers.get(b"x-client-request-id")
        user, sealed = self.books.users.conceal(tenant, call.user) if call.user else (None, None)
        first = call.candidates[0]
        return Row(
            time.time_ns() // 1_000_000,
            call.id,
            tenant,
            call.identity.key_id,
            user,
            sealed,
            _storable(label.decode(errors="replace")) if label else None,
            call.parent,
            call.route.path,
            first.provider,
            _storable(first.model),
        )


class _Reading:
    """Follows one call to its end, however that comes."""

    __slots__ = ("_books", "_meter", "_send", "_status", "_tab", "_watch", "open")

    def __init__(self, meter: Meter, tab: Tab, send: Send) -> None:
        self.open = True
        self._meter = meter
        self._books = meter.books
        self._tab = tab
        self._send = send
        self._watch = Watch(tab.call)
        self._status = 0

    def send(self, message: Message) -> Awaitable[None]:
        """No coroutine, since each event of a stream passes here."""
        if message["type"] == "http.response.start":
            self._status = message["status"]
            return self._start_hit(message) if self._tab.call.cache_hit else self._send(message)
        message = self._watch.read(message)
        return self._send(message) if message.get("more_body") else self._end(message)

    async def _start_hit(self, message: Message) -> None:
        await self._meter.admit_hit(self._tab)
        await self._send(message)

    async def _end(self, message: Message) -> None:
        await self.finish(self._status, failed=self._status >= 300, whole=True)
        await self._send(message)

    async def finish(self, status: int, *, failed: bool = False, whole: bool = False) -> None:
        if not self.open:
            return
        self.open = False
        tab, call, row = self._tab, self._tab.call, self._tab.row
        # The log line and the layers above report what the provider reported.
        reported = call.usage
        if call.cache_hit:
            tab.served = row.cache_hit = not failed
        elif call.candidate:
            tab.served = call.answering or not (
                failed or (call.attempts and tab.between_attempts())
            )
            if not tab.served:
                tab.charge_failures()
            elif is_billed(call):
                self._charge_answer(whole)
            row.provider, row.model = call.candidate.provider, _storable(call.candidate.model)
        call.usage, call.before_attempt = reported, None

        row.status = status
        # Reading or cancelling a stored response stays possible when a cap is reached.
        row.requests = int(tab.served and call.resource is None)
        row.latency_ms = time.time_ns() // 1_000_000 - row.at
        if call.attempts:
            row.attempts = msgspec.json.encode(call.attempts).decode()
        if redacted := call.response_headers.get(b"x-nymgate-redacted"):
            row.redacted = redacted.decode()
        settle, tab.settle = tab.settle, None
        try:
            if settle:
                await settle()
        finally:
            if settle or tab.served or call.attempts:
                self._books.record(row)
        if self._watch.response_id and not call.cache_hit:
            self._remember(self._watch.response_id)
        elif call.resource and reported and not failed:
            await self._correct(call.resource, reported)

    def _charge_answer(self, whole: bool) -> None:
        tab, call = self._tab, self._tab.call
        assert call.candidate is not None
        price, reported = call.candidate.price, call.usage
        if whole and reported and reported.prompt:
            tab.charge(price, reported)
            return
        usage = Usage() if reported is None else copy.copy(reported)
        usage.prompt = usage.prompt or tab.estimated_prompt()
        usage.completion = max(usage.completion, self._watch.output.tokens)
        if call.body.get("background"):
            # The provider writes on without us, as far as its limit.
            usage.completion = (output_limit(call) or self._books.output_tokens) * choices(call)
        tab.charge(price, usage, estimated=True)

    def _remember(self, response_id: str) -> None:
        call, row = self._tab.call, self._tab.row
        estimate = row if row.estimated and call.body.get("background") else None
        tokens = row.prompt_tokens + row.completion_tokens
        self._books.stored.remember(call, response_id, Stored(tokens, estimate))
        if estimate:
            call.unsaved = True

    async def _correct(self, response_id: str, usage: Usage) -> None:
        """The first sight of a background response's usage replaces its estimate."""
        call = self._tab.call
        stored = await self._books.stored.recall(call, response_id)
        if stored and (row := stored.estimate) and usage.prompt and call.candidate:
            price = call.candidate.price
            bill(row, usage, price.nanodollars(usage) if price else None)
            row.estimated = False
            self._books.correct(row)
            tokens = usage.prompt + usage.completion
            self._books.stored.remember(call, response_id, Stored(tokens, None))


def _storable(text: str) -> str:
    """PostgreSQL takes no NUL, and no very long text in an index."""
    return text[:_MAX_CHARACTERS].replace("\0", "")
