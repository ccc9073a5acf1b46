"""Tries a call's candidates in order, until one answers."""

import re

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.answer import send_whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.routing.candidate import Candidate
from nymgate_middleware.routing.failure import Attempt, Unservable, UpstreamError
from nymgate_middleware.wire.walk import Walk

_REJECTS_REASONING = re.compile(
    r"bound to a different|prefix.mismatch|invalid.{0,20}signature|encrypted.content"
    r"|thinking.{0,80}cannot be modified",
    re.IGNORECASE,
)


class Failover:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self.metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        failed: list[tuple[Candidate, UpstreamError]] = []
        for depth, candidate in enumerate(call.candidates):
            call.candidate = candidate
            call.response_headers[b"x-nymgate-served-by"] = candidate.name.encode()
            call.response_headers[b"x-nymgate-fallback-depth"] = b"%d" % depth
            try:
                await self._attempt(call, candidate, scope, receive, send)
                return
            except UpstreamError as error:
                self.metrics.upstream_failures.labels(candidate.provider, error.failure).inc()
                call.attempts.append(
                    Attempt(candidate.provider, candidate.model, error.failure, error.status)
                )
                if call.answering or not error.retryable:
                    await _give_up(call, error, send)
                    return
                failed.append((candidate, error))
        del call.response_headers[b"x-nymgate-served-by"]
        del call.response_headers[b"x-nymgate-fallback-depth"]
        raise _exhausted(call, failed)

    async def _attempt(
        self, call: Call, candidate: Candidate, scope: Scope, receive: Receive, send: Send
    ) -> None:
        call.withheld = {block for block, kind in call.signers.items() if kind != candidate.kind}
        if call.withheld:
            self.metrics.reasoning_dropped.labels("other_provider").inc()
        try:
            await self.app(scope, receive, send)
        except UpstreamError as error:
            if error.status != 400 or not _REJECTS_REASONING.search(str(error)):
                raise
            signed = _signed_blocks(call)
            if signed <= call.withheld:
                raise
            call.withheld = signed
            self.metrics.reasoning_dropped.labels("rejected").inc()
            await self.app(scope, receive, send)


def _signed_blocks(call: Call) -> set[int]:
    blocks = call.route.api.walk_request(call.body, Walk()).blocks if call.route else []
    return {id(block.node) for block in blocks if block.proven and not block.rule.compaction}


async def _give_up(call: Call, error: UpstreamError, send: Send) -> None:
    if call.status is None and error.status and error.body:
        await send_whole(send, error.status, msgspec.json.encode(error.body))
    elif error.failure == "model_missing":
        raise GatewayError("model_not_found", str(error), param="model")
    else:
        code = "upstream_stream_stalled" if error.failure == "stalled" else "upstream_error"
        raise GatewayError(code, str(error))


def _exhausted(call: Call, failed: list[tuple[Candidate, UpstreamError]]) -> GatewayError:
    refusals = [error.refusal for _, error in failed if isinstance(error, Unservable)]
    if len(refusals) == len(failed):
        return refusals[0]
    details = {"attempts": call.attempts}
    message = " ".join(f"{candidate.name}: {error}" for candidate, error in failed)
    failures = {error.failure for _, error in failed}
    if failures == {"throttled"}:
        wait = min(error.retry_after or 1 for _, error in failed)
        return GatewayError("rate_limited", message, retry_after=wait, details=details)
    if failures <= {"timeout", "stalled"}:
        return GatewayError("gateway_timeout", message, details=details)
    hopeless = failures == {"key_rejected"}
    return GatewayError("upstream_exhausted", message, should_retry=not hopeless, details=details)
