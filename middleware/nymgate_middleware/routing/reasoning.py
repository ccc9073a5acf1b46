"""Leaves out the signed reasoning that one attempt's provider would not take."""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.call import Call, call_of
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.routing.failure import UpstreamError
from nymgate_middleware.wire.walk import Walk

_REJECTS_REASONING = re.compile(
    r"bound to a different|prefix.mismatch|invalid.{0,20}signature|encrypted.content"
    r"|thinking.{0,80}cannot be modified",
    re.IGNORECASE,
)


class SignedReasoning:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self.dropped = metrics.reasoning_dropped

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        assert call.candidate is not None
        own_kind = call.candidate.kind
        call.withheld = {block for block, kind in call.signers.items() if kind != own_kind}
        if call.withheld:
            self.dropped.labels("other_provider").inc()
        try:
            await self.app(scope, receive, send)
        except UpstreamError as error:
            if call.answering or error.status != 400 or not _REJECTS_REASONING.search(str(error)):
                raise
            signed = _signed_blocks(call)
            if signed <= call.withheld:
                raise
            call.withheld = signed
            self.dropped.labels("rejected").inc()
            await self.app(scope, receive, send)


def _signed_blocks(call: Call) -> set[int]:
    blocks = call.route.api.walk_request(call.body, Walk()).blocks if call.route else []
    return {id(block.node) for block in blocks if block.proven and not block.rule.compaction}
