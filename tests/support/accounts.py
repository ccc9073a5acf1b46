"""Setting caps and reading usage, as an administrator would."""

import asyncio
import time

import aiohttp
import httpx

from tests.support.gateway import bearer

# Per million tokens. With a Reply's default counts, a call costs $0.00002.
PRICE = {"input": 1.0, "cached_input": 0.1, "output": 2.0}
PRICED = {"prices": {"openai/test-model": PRICE, "anthropic/test-model": PRICE}}
CALL_USD = 0.00002
CALL_TOKENS = 15

_PLACES = {"tenant": "quota", "key": "keys/{key}/quota", "user": "user-quota"}
# Other replicas look for changes twice a second.
_SPREAD_SECONDS = 1.2


def own(caller, method, path, body=None, **options):
    """An admin route under the caller's tenant."""
    return caller.gateway.admin(method, f"/tenants/{caller.tenant_id}{path}", body, **options)


def set_cap(caller, holder="tenant", window="day", mode="enforce", **caps):
    quota = {window: {metric: {"cap": cap} for metric, cap in caps.items()}, "mode": mode}
    place = _PLACES[holder].format(key=caller.key_id)
    own(caller, "PUT", f"/{place}", quota).raise_for_status()


def set_limits(caller, **limits):
    own(caller, "PATCH", "", {"limits": limits}).raise_for_status()


def let_spread(gateways):
    time.sleep(_SPREAD_SECONDS if len(gateways) > 1 else 0)


def usage(caller, **query):
    return caller.get("/v1/usage", params=query).raise_for_status().json()


def rows(caller):
    """The newest first."""
    found, query = [], {"limit": 1000}
    while page := own(caller, "GET", "/requests", params=query).raise_for_status().json()["data"]:
        found += page
        query["after"] = page[-1]["cursor"]
    return found


def events(caller):
    return own(caller, "GET", "/events").raise_for_status().json()["data"]


def code(response):
    return response.json()["error"]["code"] if response.is_error else "ok"


def chat_body(text="Hi", **fields):
    return {"model": "openai/test-model", "messages": [{"role": "user", "content": text}], **fields}


def burst(gateways, caller, count, **fields):
    """That many chat calls at once, spread over the gateways."""

    async def post(session, gateway):
        url = f"{gateway.url}/v1/chat/completions"
        async with session.post(url, json=chat_body(**fields)) as answer:
            content = await answer.read()
            return httpx.Response(answer.status, headers=answer.raw_headers, content=content)

    async def send():
        # httpx's own pool would trickle them out.
        connector = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(
            connector=connector, headers=bearer(caller.key)
        ) as session:
            turns = (gateways[n % len(gateways)] for n in range(count))
            return await asyncio.gather(*(post(session, gateway) for gateway in turns))

    return asyncio.run(send())
