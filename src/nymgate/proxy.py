"""The bottom of the stack: one exchange with one provider. There is no other road to one."""

import time

from cachetools import TTLCache
from starlette.types import Receive, Scope, Send

from nymgate.providers import temperature
from nymgate.providers.errors import failure_of
from nymgate.providers.limits import ModelLimits
from nymgate.providers.outbound import Outbound, prepare
from nymgate.providers.provider import Provider
from nymgate.providers.relay import Relay
from nymgate.transport import TransportError
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.offload import offload
from nymgate_middleware.routing.failure import Unreachable, UpstreamError

# One each for reasoning, the length of the answer, and the temperature.
_MAX_REFITS = 3


class Proxy:
    def __init__(self) -> None:
        self._limits: TTLCache[tuple[str, str], ModelLimits] = TTLCache(1024, ttl=3600)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call, query = call_of(scope), scope["query_string"]
        assert call.candidate is not None
        model = call.tenant, call.candidate.name
        limits = self._limits.get(model) if self._limits else None
        outbound = await offload(call.size, lambda: outbound_for(call, query, limits))
        call.translated = outbound.translation is not None

        for refits_left in range(_MAX_REFITS, -1, -1):
            try:
                await _exchange(call, outbound, send)
                return
            except UpstreamError as error:
                if call.answering or not (refits_left and error.status in (400, 422)):
                    raise
                limits = limits or ModelLimits(max_output=call.candidate.max_output)
                if temperature.is_pinned(call) and "temperature" in str(error).lower():
                    limits.no_temperature.add(temperature.circumstances(call))
                elif call.translated:
                    limits.learn(str(error))
                else:
                    raise
                refused, outbound = outbound, outbound_for(call, query, limits)
                if outbound.body == refused.body:
                    raise
                self._limits[model] = limits


def outbound_for(call: Call, query: bytes = b"", limits: ModelLimits | None = None) -> Outbound:
    """The request that the call's candidate receives."""
    assert call.candidate is not None
    if limits is None and call.candidate.max_output:
        limits = ModelLimits(max_output=call.candidate.max_output)
    if temperature.is_pinned(call):
        refused = limits is not None and temperature.circumstances(call) in limits.no_temperature
        call = temperature.with_temperature(call, accepted=not refused)
    return prepare(call, _provider_of(call), query, limits)


def _provider_of(call: Call) -> Provider:
    assert call.candidate is not None and isinstance(call.candidate.upstream, Provider)
    return call.candidate.upstream


async def _exchange(call: Call, outbound: Outbound, send: Send) -> None:
    assert call.candidate is not None
    provider = _provider_of(call)
    silence = provider.patience(call.candidate.tier, streamed=outbound.streamed)
    response = None
    call.sent_at = call.sent_at or time.perf_counter()
    try:
        response = await provider.send(
            outbound.route.method,
            outbound.path,
            call.credential,
            silence,
            outbound.content,
            outbound.headers,
        )
        if not 200 <= response.status < 300:
            raw = await response.read_all()
            raise failure_of(call, provider, response.status, raw, response.headers)
        await Relay(call, provider, outbound, send).answer(response)
    except TransportError as error:
        streaming = response is not None and outbound.streamed
        raise _network_failure(error, silence, streaming=streaming) from None
    finally:
        if response:
            response.close()


def _network_failure(error: TransportError, silence: float, *, streaming: bool) -> UpstreamError:
    if error.kind == "unreachable":
        return Unreachable()
    if error.kind == "silent":
        message = f"The provider sent nothing for {silence:g} s."
        return UpstreamError("stalled" if streaming else "timeout", message)
    return UpstreamError("connection", "The provider closed the connection.")
