"""The bottom of the stack: one exchange with one provider. There is no other road to one."""

import aiohttp
import httpx
from cachetools import TTLCache
from starlette.types import Receive, Scope, Send

from nymgate.providers.errors import failure_of
from nymgate.providers.limits import ModelLimits
from nymgate.providers.outbound import Outbound, prepare
from nymgate.providers.provider import Provider
from nymgate.providers.registry import Providers
from nymgate.providers.relay import Relay, read_whole
from nymgate_middleware.call import Call, call_of
from nymgate_middleware.routing.failure import UpstreamError

# One for reasoning, and one for the length of the answer.
_MAX_REFITS = 2


class Proxy:
    def __init__(self, providers: Providers) -> None:
        self.providers = providers
        self._limits: TTLCache[tuple[str, str], ModelLimits] = TTLCache(1024, ttl=3600)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = call_of(scope)
        assert call.candidate is not None
        provider = self.providers.by_name[call.candidate.provider]
        pinned = call.pinned_credential
        call.credential = pinned if pinned in provider.credentials else provider.credentials[0]
        model = call.tenant, call.candidate.name
        limits = self._limits.get(model) if self._limits else None
        outbound = prepare(call, provider, scope["query_string"], limits)
        call.translated = outbound.translation is not None

        for refits_left in range(_MAX_REFITS, -1, -1):
            try:
                await _exchange(call, provider, outbound, send)
                return
            except UpstreamError as error:
                if not (refits_left and call.translated and error.status in (400, 422)):
                    raise
                limits = limits or ModelLimits()
                limits.learn(str(error))
                refused, outbound = outbound, prepare(call, provider, scope["query_string"], limits)
                if outbound.body == refused.body:
                    raise
                self._limits[model] = limits


async def _exchange(call: Call, provider: Provider, outbound: Outbound, send: Send) -> None:
    assert call.candidate is not None
    silence = provider.patience(call.candidate.tier, streamed=outbound.streamed)
    response = None
    try:
        response = await provider.send(
            outbound.route.method,
            outbound.path,
            call.credential,
            silence,
            outbound.content,
            outbound.headers,
        )
        if not response.is_success:
            raw = await read_whole(response)
            raise failure_of(call, provider, response.status_code, raw, response.headers)
        await Relay(call, provider, outbound, send).answer(response)
    except httpx.ConnectTimeout:
        raise UpstreamError("connection", "The provider did not accept the connection.") from None
    except httpx.TimeoutException:
        message = f"The provider sent nothing for {silence:g} s."
        raise UpstreamError(
            "stalled" if response and outbound.streamed else "timeout", message
        ) from None
    except (httpx.RequestError, aiohttp.ClientError, aiohttp.http.HttpProcessingError):
        problem = (
            "The provider closed the connection." if response else "The provider cannot be reached."
        )
        raise UpstreamError("connection", problem) from None
    finally:
        if response:
            await response.aclose()
