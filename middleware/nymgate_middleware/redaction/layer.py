"""The redaction layer. Nothing below it sees a real value."""

from collections import Counter

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.answer import Tap, Whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.offload import offload
from nymgate_middleware.redaction.redactor import Exchange, Redactor
from nymgate_middleware.redaction.restorer import restored
from nymgate_middleware.redaction.restoring import Restoring
from nymgate_middleware.redaction.streaming import StreamRestoring
from nymgate_middleware.sse import Event


class Redaction:
    def __init__(self, app: ASGIApp, redactor: Redactor) -> None:
        self.app = app
        self.redactor = redactor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            call = call_of(scope)
            if call.route and (exchange := await redact(self.redactor, call)):
                for category, count in exchange.counts.items():
                    self.redactor.metrics.redactions.labels(category).inc(count)
                send = _RestoringTap(send, Restoring(exchange, call, call.route.api))
        await self.app(scope, receive, send)


async def redact(redactor: Redactor, call: Call) -> Exchange | None:
    """Mask the call's body. None if it goes out as it is."""
    assert call.route is not None
    if call.candidates and all(candidate.trusted for candidate in call.candidates):
        return None
    if (exchange := redactor.begin(call.identity)) is None:
        return None
    if call.resource:
        await exchange.tenancy.history.reopen([call.resource], exchange.vault)
        return exchange

    exchange.carried, call.vault = call.carried, exchange.vault
    call.walk = await exchange.mask(call.body, call.route.api, call.size)
    call.redacted = bool(exchange.tenancy.policy.categories)
    if exchange.changed:
        call.raw = None
    if exchange.counts:
        call.response_headers[b"x-nymgate-redacted"] = _summary(exchange.counts)
    for block, kind in exchange.signed.items():
        if not block.rule.compaction:
            call.signers[id(block.node)] = kind
        elif call.candidates:
            _keep_to(kind, call)
    return exchange


def _summary(counts: Counter[str]) -> bytes:
    return ",".join(f"{category}={count}" for category, count in sorted(counts.items())).encode()


def _keep_to(kind: str, call: Call) -> None:
    call.candidates = tuple(candidate for candidate in call.candidates if candidate.kind == kind)
    if not call.candidates:
        raise GatewayError(
            "invalid_request",
            f"This conversation was compacted by a provider of kind `{kind}`, and no other can "
            "read it. Choose a model of that provider.",
            param="model",
        )


class _RestoringTap(Tap):
    def __init__(self, send: Send, restoring: Restoring) -> None:
        super().__init__(send)
        self._restoring = restoring
        self._stream: StreamRestoring | None = None

    @property
    def _restores(self) -> bool:
        candidate = self._restoring.call.candidate
        return candidate is None or candidate.restored

    async def on_whole(self, status: int, answer: Whole) -> Whole:
        restoring = self._restoring
        if status >= 300:
            # A provider's refusal may quote the request.
            text, _ = restored(answer.raw.decode(errors="replace"), restoring.pseudonyms)
            return Whole(text.encode())
        if not (self._restores and restoring.api.answer):
            return answer
        reading = await offload(len(answer.raw), lambda: restoring.read(answer.json))
        return Whole(msgspec.json.encode(answer.json)) if restoring.restore(reading) else answer

    def on_events(self, events: list[Event], last: bool) -> list[Event]:
        if self._stream is None:
            if not self._restores:
                return events
            self._stream = StreamRestoring(self._restoring)
        return self._stream.feed(events, last)
