"""Posts to a chat service's API. Telegram and Slack answer alike, with `ok`."""

import asyncio
from typing import Any

import httpx

from nymgate.channels.channel import Undelivered
from nymgate_middleware.sse import parse_object
from nymgate_middleware.wire.api import count

_ATTEMPTS = 3
_LONGEST_WAIT_SECONDS = 60


async def post_all(url: str, bodies: list[dict[str, Any]], headers: dict[str, str]) -> None:
    async with httpx.AsyncClient(headers=headers, timeout=20) as client:
        for body in bodies:
            await _post(client, url, body)


async def _post(client: httpx.AsyncClient, url: str, body: dict[str, Any]) -> None:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            response = await client.post(url, json=body)
        except httpx.HTTPError as error:
            problem, wait = type(error).__name__, attempt
        else:
            answer = parse_object(response.content) or {}
            if answer.get("ok"):
                return
            problem = f"{response.status_code} {answer.get('error') or answer.get('description')}"
            if response.status_code != 429 and not response.is_server_error:
                break
            asked = response.headers.get("retry-after", "")
            wait = int(asked) if asked.isdecimal() else count(answer, "parameters", "retry_after")
        if attempt < _ATTEMPTS:
            await asyncio.sleep(min(wait or attempt, _LONGEST_WAIT_SECONDS))
    raise Undelivered(problem)
