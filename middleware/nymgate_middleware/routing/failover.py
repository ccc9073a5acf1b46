"""Tries a call's keys and candidates in order, until one answers."""

import asyncio
import random
from collections import deque
from collections.abc import Collection

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.alarms import alarms_after
from nymgate_middleware.answer import send_whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.routing.breakers import Breakers
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.failure import Attempt, Unservable, UpstreamError, exhausted
from nymgate_middleware.routing.keys import Credential, KeyPool
from nymgate_middleware.routing.reasoning import SignedReasoning
from nymgate_middleware.routing.settings import FailoverSettings

_SERVED_BY = b"x-nymgate-served-by"
_DEPTH = b"x-nymgate-fallback-depth"
_LONGEST_BACKOFF_SECONDS = 5
# A longer wait for a throttled key is the caller's to make, who is told how long.
_WAITED_OUT_SECONDS = 0.5


class Failover:
    def __init__(
        self, app: ASGIApp, settings: FailoverSettings, breakers: Breakers, metrics: Metrics
    ) -> None:
        self.app = SignedReasoning(app, metrics)
        self.settings = settings
        self.breakers = breakers
        self.failures = metrics.upstream_failures
        self.fallbacks = metrics.counter(
            "fallbacks", "Calls answered by a candidate other than the first.", "provider"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        search = _Search(self, call, scope, receive, send)
        alarms = alarms_after(self.settings.deadline)
        alarms.set(search.expire)
        try:
            await search.run()
        except asyncio.CancelledError:
            if not search.expired or search.task.uncancel():
                raise
            raise search.out_of_time() from None
        except UpstreamError as error:
            alarms.clear(search.expire)
            await _give_up(call, error, send)
        finally:
            alarms.clear(search.expire)


class _Search:
    """One call's way along its chain."""

    def __init__(
        self, layer: Failover, call: Call, scope: Scope, receive: Receive, send: Send
    ) -> None:
        task = asyncio.current_task()
        assert task is not None
        self.task = task
        self.expired = False
        self._layer = layer
        self._call = call
        self._asgi = scope, receive, send
        self._sent = False
        self._waiting_for: Candidate | None = None
        self._last_errors: dict[str, UpstreamError] = {}

    async def run(self) -> None:
        """Raises the UpstreamError that no further attempt can help, or a GatewayError."""
        call, settings = self._call, self._layer.settings
        queue = deque(enumerate(call.candidates))
        for retry in range(-len(queue), settings.retries):
            if not queue:
                break
            depth, candidate = queue.popleft()
            if retry >= 0:
                pause = min(settings.backoff * 2**retry, _LONGEST_BACKOFF_SECONDS)
                asked = self._last_errors[candidate.name].retry_after or 0
                await asyncio.sleep(asked + pause * random.uniform(0.5, 1))
            if not (error := await self._try_candidate(candidate, depth)):
                if depth:
                    self._layer.fallbacks.labels(candidate.label).inc()
                return
            # Its frames lead back here, and that cycle would outlive the call.
            self._last_errors[candidate.name] = error.with_traceback(None)
            may_pass = error.outage or error.failure == "throttled"
            if may_pass and (error.retry_after or 0) <= _WAITED_OUT_SECONDS:
                queue.append((depth, candidate))
        raise exhausted(self._last_errors, call.attempts)

    def expire(self) -> None:
        if not (self._call.answering or self._call.finished):
            self.expired = True
            self.task.cancel()

    def out_of_time(self) -> GatewayError:
        message = f"No provider answered within {self._layer.settings.deadline:g} s."
        if candidate := self._waiting_for:
            self._note(candidate, UpstreamError("timeout", message))
        return GatewayError("gateway_timeout", message, details={"attempts": self._call.attempts})

    async def _try_candidate(self, candidate: Candidate, depth: int) -> UpstreamError | None:
        call, breakers = self._call, self._layer.breakers
        if not breakers.admit(call, candidate):
            message = "It has failed repeatedly, and gets no calls for now."
            return self._note(candidate, UpstreamError("breaker_open", message))
        try:
            if not (error := await self._try_keys(candidate, depth)):
                breakers.succeeded(call, candidate)
            return error
        finally:
            breakers.release(call, candidate)

    async def _try_keys(self, candidate: Candidate, depth: int) -> UpstreamError | None:
        assert candidate.upstream is not None
        call, pool, model = self._call, candidate.upstream.keys, candidate.model
        among = _allowed_keys(call, pool)
        keys = pool.usable(model, among)
        if not keys and depth == len(call.candidates) - 1 and pool.wait(model, among) is None:
            # With nowhere else to go, a key that was set aside may have been put right since.
            keys = [pool.longest_aside(among)]
        error = None
        for key in keys:
            if error and not pool.usable(model, [key]):
                continue
            if not (error := await self._attempt(candidate, depth, key)):
                pool.accepted(key)
                return None
            if error.failure == "throttled":
                pool.throttled(key, model, error.retry_after)
            elif error.failure == "key_rejected":
                pool.rejected(key)
            else:
                return error
        if (wait := pool.wait(model, among)) is None:
            verdict = UpstreamError("key_rejected", str(error or "It has rejected its keys."))
        else:
            said = error if error and error.failure == "throttled" else "Its keys are throttled."
            verdict = UpstreamError("throttled", str(said), retry_after=wait)
        return verdict if error else self._note(candidate, verdict)

    async def _attempt(
        self, candidate: Candidate, depth: int, key: Credential
    ) -> UpstreamError | None:
        call, headers = self._call, self._call.response_headers
        if self._sent and call.before_attempt:
            await call.before_attempt()
        call.candidate, call.credential, call.usage = candidate, key, None
        headers[_SERVED_BY], headers[_DEPTH] = candidate.name.encode(), b"%d" % depth
        self._sent, self._waiting_for = True, candidate
        try:
            await self._layer.app(*self._asgi)
        except UpstreamError as error:
            self._sent, self._waiting_for = not isinstance(error, Unservable), None
            self._note(candidate, error)
            if call.answering or not error.retryable:
                raise
            del headers[_SERVED_BY], headers[_DEPTH]
            return error
        return None

    def _note(self, candidate: Candidate, error: UpstreamError) -> UpstreamError:
        call = self._call
        self._layer.failures.labels(candidate.label, error.failure).inc()
        call.attempts.append(
            Attempt(candidate.provider, candidate.model, error.failure, error.status)
        )
        if error.outage:
            repeated = candidate.name in self._last_errors
            self._layer.breakers.failed(call, candidate, error, repeated=repeated)
        return error


def _allowed_keys(call: Call, pool: KeyPool) -> Collection[Credential]:
    if call.pinned_credential is None:
        return pool.credentials
    if call.pinned_credential not in pool.credentials:
        raise GatewayError(
            "resource_not_found",
            "What the request refers to was stored under a provider key that is no longer "
            "configured. Send the whole conversation instead.",
        )
    return (call.pinned_credential,)


async def _give_up(call: Call, error: UpstreamError, send: Send) -> None:
    if call.status is None and error.status and error.body:
        await send_whole(send, error.status, msgspec.json.encode(error.body))
    elif error.failure == "model_missing":
        raise GatewayError("model_not_found", str(error), param="model") from None
    else:
        code = "upstream_stream_stalled" if error.failure == "stalled" else "upstream_error"
        raise GatewayError(code, str(error)) from None
