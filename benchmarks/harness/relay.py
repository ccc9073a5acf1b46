"""The bare relay: the least that a Python gateway can do, and the baseline for Nymgate's cost.

No keys, no parsing, no logs. It calls the httpx-aiohttp transport directly, with URLs parsed
beforehand, under uvicorn with uvloop and httptools.
"""

import sys

import httpx
import uvicorn
from httpx_aiohttp import AiohttpTransport

PATHS = ("/v1/models", "/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1/embeddings")
HEADERS = {"content-type": "application/json", "authorization": "Bearer provider-key"}
RELAYED = (b"content-type", b"content-length")


class Relay:
    def __init__(self, upstream):
        self.urls = {path: httpx.URL(upstream + path) for path in PATHS}
        self.transport = AiohttpTransport()

    async def __call__(self, scope, receive, send):
        parts, more = [], True
        while more:
            message = await receive()
            parts.append(message.get("body", b""))
            more = message.get("more_body", False)
        url = self.urls[scope["path"]]
        request = httpx.Request(scope["method"], url, headers=HEADERS, content=b"".join(parts))
        response = await self.transport.handle_async_request(request)
        headers = [pair for pair in response.headers.raw if pair[0].lower() in RELAYED]
        await send(
            {"type": "http.response.start", "status": response.status_code, "headers": headers}
        )
        async for chunk in response.stream:
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await response.stream.aclose()
        await send({"type": "http.response.body"})


if __name__ == "__main__":
    port, upstream = sys.argv[1:]
    uvicorn.run(
        Relay(upstream),
        port=int(port),
        loop="uvloop",
        http="httptools",
        lifespan="off",
        access_log=False,
        log_level="warning",
    )
