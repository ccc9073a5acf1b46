"""The quota layer. A call that is refused, here or further down, uses up nothing."""

from collections import Counter
from functools import lru_cache

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.call import Call, call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity
from nymgate_middleware.meter.estimate import prompt_tokens
from nymgate_middleware.meter.output import output_limit
from nymgate_middleware.meter.tab import tab_of
from nymgate_middleware.quota.gates import Closed, Gate, Gates
from nymgate_middleware.quota.limits import NO_LIMITS, Limits

_SECONDS = {
    "requests_per_second": 1,
    "requests_per_minute": 60,
    "tokens_per_minute": 60,
    "concurrency": None,
}


class Quota:
    def __init__(self, app: ASGIApp, gates: Gates, defaults: Limits, max_in_flight: int) -> None:
        """`max_in_flight` holds for each tenant in this process, and needs no shared counter."""
        self.app = app
        self.gates = gates
        self.defaults = NO_LIMITS.over(defaults)
        self.max_in_flight = max_in_flight
        self._in_flight: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        assert call.identity is not None
        tenant, allowance = call.tenant, call.identity.allowance
        if self._in_flight[tenant] >= self.max_in_flight:
            raise GatewayError(
                "concurrency_exceeded",
                f"This tenant has {self.max_in_flight} calls in flight. Wait for one to end.",
            )
        self._in_flight[tenant] += 1
        try:
            if allowance.tenant_limits == allowance.key_limits == self.defaults == NO_LIMITS:
                await self.app(scope, receive, send)
            else:
                await self._gated(call, call.identity, scope, receive, send)
        finally:
            self._in_flight[tenant] -= 1

    async def _gated(
        self, call: Call, identity: Identity, scope: Scope, receive: Receive, send: Send
    ) -> None:
        gates = _gates_of("tenant", call.tenant, identity.allowance.tenant_limits, self.defaults)
        gates += _gates_of("key", identity.key_id, identity.allowance.key_limits, NO_LIMITS)
        weights = [(gate, _expected(call, gate)) for gate in gates]
        inside = True

        async def leave() -> None:
            nonlocal inside
            if inside:
                inside = False
                final = [(gate, _used(scope, gate)) for gate, _ in weights]
                if final != weights:
                    await self.gates.leave(call.id, final)

        async def leave_then_send(message: Message) -> None:
            # Else the caller's next request could find this one still in flight.
            if message["type"] == "http.response.body" and not message.get("more_body"):
                await leave()
            await send(message)

        try:
            if closed := await self.gates.enter(call.id, weights):
                inside = False
                raise _refusal(closed)
            await self.app(scope, receive, leave_then_send)
        finally:
            await leave()


@lru_cache(maxsize=50_000)
def _gates_of(scope: str, owner: str, own: Limits, defaults: Limits) -> tuple[Gate, ...]:
    limits = own.over(defaults)
    return tuple(
        Gate(scope, owner, name, limit, seconds)
        for name, seconds in _SECONDS.items()
        if (limit := getattr(limits, name))
    )


def _expected(call: Call, gate: Gate) -> int:
    if not gate.weighs_tokens:
        return 1
    prompt = prompt_tokens(call.body)
    if prompt > gate.limit:
        raise GatewayError(
            "rate_limited",
            f"The prompt has about {prompt} tokens, and this {gate.scope} is limited to "
            f"{gate.limit} tokens per minute. Shorten it, or have the limit raised.",
            retry_after=60,
            should_retry=False,
        )
    return min(prompt + (output_limit(call) or 0), gate.limit)


def _used(scope: Scope, gate: Gate) -> int:
    if gate.seconds is None:
        return 0
    tab = tab_of(scope)
    if gate.weighs_tokens:
        return tab.usage.prompt + tab.usage.completion if tab else 0
    return int(tab is not None and tab.served)


def _refusal(closed: Closed) -> GatewayError:
    gate = closed.gate
    if gate.seconds is None:
        return GatewayError(
            "concurrency_exceeded",
            f"This {gate.scope} is limited to {gate.limit} calls at once. Wait for one to end.",
        )
    return GatewayError(
        "rate_limited",
        f"This {gate.scope} is limited to {gate.limit} {gate.name.replace('_', ' ')}. Slow down.",
        retry_after=closed.wait,
    )
