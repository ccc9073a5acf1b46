"""Answers a repeated call from memory. It sits below redaction, so it holds pseudonyms only."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.answer import Tap, Whole, send_stream, send_whole
from nymgate_middleware.cache.eligibility import obstacle, question
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.sse import Event

_HEADER = b"x-nymgate-cache"
# What the layers below say about an answer, as against the call that fetched it.
_KEPT_HEADERS = (b"x-nymgate-served-by", b"x-nymgate-fallback-depth")


@dataclass(frozen=True, slots=True)
class Answer:
    body: bytes
    streamed: bool
    # The `provider/model` that gave it, and the reference to the key that was used.
    served_by: str
    credential: str | None
    headers: dict[bytes, bytes]


class Answers(Protocol):
    # The size in bytes of the largest body that is kept.
    largest: int

    def key(self, tenant: str, question: bytes) -> Hashable:
        """Changes at a flush, so that an answer then under way is never served."""

    def get(self, key: Hashable) -> Answer | None: ...

    def put(self, key: Hashable, answer: Answer, seconds: int | None) -> None: ...


class Cache:
    def __init__(self, app: ASGIApp, answers: Answers, metrics: Metrics) -> None:
        self.app = app
        self.answers = answers
        self._results = metrics.counter("cache", "Calls that asked for the cache.", "result")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        if _HEADER not in call.headers and not (call.identity and call.identity.cache):
            await self.app(scope, receive, send)
            return

        if reason := _declined(call) or obstacle(call):
            self._report(call, "bypass")
            call.response_headers[b"x-nymgate-cache-reason"] = reason
            await self.app(scope, receive, send)
            return

        key = self.answers.key(call.tenant, question(call, scope["query_string"]))
        if answer := self.answers.get(key):
            self._report(call, "hit")
            await _replay(call, answer, send)
            return

        self._report(call, "miss")
        keep = partial(self._keep, call, key)
        await self.app(scope, receive, _Recorder(send, keep, self.answers.largest))

    def _report(self, call: Call, result: str) -> None:
        call.response_headers[_HEADER] = result.encode()
        self._results.labels(result).inc()

    def _keep(self, call: Call, key: Hashable, body: bytes, streamed: bool) -> None:
        if call.limit_imposed or call.candidate is None or call.identity is None:
            return
        said = call.response_headers
        headers = {name: said[name] for name in _KEPT_HEADERS if name in said}
        answer = Answer(body, streamed, call.candidate.name, call.credential, headers)
        own = call.identity.cache
        self.answers.put(key, answer, own.ttl_seconds if own else None)


def _declined(call: Call) -> bytes | None:
    wish = call.headers.get(_HEADER, b"prefer").lower()
    if wish == b"bypass":
        return b"requested"
    if wish != b"prefer":
        raise GatewayError(
            "invalid_request",
            "X-Nymgate-Cache must be `prefer` or `bypass`.",
            param="X-Nymgate-Cache",
        )
    own = call.identity.cache if call.identity else None
    return b"disabled" if own and not own.enabled else None


async def _replay(call: Call, answer: Answer, send: Send) -> None:
    call.cache_hit = True
    call.candidate = next(each for each in call.candidates if each.name == answer.served_by)
    call.credential = answer.credential
    call.response_headers.update(answer.headers)
    try:
        if answer.streamed:
            call.answering = True
            await send_stream(send, answer.body)
        else:
            await send_whole(send, 200, answer.body)
    except GatewayError:
        # A cap on requests refuses a hit too, and then nobody has served the call.
        for name in (_HEADER, *answer.headers):
            del call.response_headers[name]
        raise


class _Recorder(Tap):
    """Keeps an answer that arrived in full, before the client can ask again."""

    def __init__(self, send: Send, keep: Callable[[bytes, bool], None], largest: int) -> None:
        super().__init__(send)
        self._keep = keep
        self._largest = largest
        self._frames = bytearray()

    async def on_whole(self, status: int, answer: Whole) -> Whole:
        if status == 200 and len(answer.raw) <= self._largest:
            self._keep(answer.raw, False)
        return answer

    def on_events(self, events: list[Event], last: bool) -> list[Event]:
        if len(self._frames) <= self._largest:
            self._frames += b"".join([event.raw for event in events])
        failed = last and any(event.name in ("error", "response.failed") for event in events)
        if last and not failed and len(self._frames) <= self._largest:
            self._keep(bytes(self._frames), True)
        return events
