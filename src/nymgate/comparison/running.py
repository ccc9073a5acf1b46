"""Sends cases through one configuration's whole stack, as a client of a scratch tenant would."""

import time
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import httpx
import msgspec

from nymgate.comparison.scoring import checks, schema_for
from nymgate.comparison.suite import Case
from nymgate.scratch import scratch_client
from nymgate.services import Services
from nymgate_middleware.wire.routes import MAIN_ROUTES
from nymgate_middleware.wire.turns import read_answer

_CHAT = MAIN_ROUTES["chat"]


class Outcome(msgspec.Struct, kw_only=True):
    score: float
    # The expected fields or texts that the answer lacks.
    missed: list[str]
    answer: str
    error: str | None
    # None where a model's price is unknown.
    cost_nanodollars: int | None
    latency_ms: float
    served_by: str | None
    # The first candidate failed, and another answered.
    fell_back: bool
    # False where the model refused temperature 0.
    pinned: bool


async def run_cases(
    services: Services, cases: Sequence[Case], advance: Callable[[], None]
) -> list[Outcome]:
    async with await scratch_client(services) as client:
        outcomes = []
        for case in cases:
            outcomes.append(await _run(client, case))
            advance()
        return outcomes


async def _run(client: httpx.AsyncClient, case: Case) -> Outcome:
    now = int(time.time())
    before = await _usage(client, now)
    body = _request(case)
    response = await client.post(_CHAT.path, json={**body, "temperature": 0})
    pinned = not (response.status_code in (400, 422) and "temperature" in response.text)
    if not pinned:
        response = await client.post(_CHAT.path, json=body)
    after = await _usage(client, now)

    choices = read_answer(response.json(), _CHAT.api) if response.is_success else []
    answer = choices[0].text if choices else ""
    results = checks(case, answer)
    priced = after["unpriced_requests"] == before["unpriced_requests"]
    return Outcome(
        score=fmean(results.values()),
        missed=[name for name, found in results.items() if not found],
        answer=answer,
        error=None if response.is_success else _error(response),
        cost_nanodollars=after["cost_nanodollars"] - before["cost_nanodollars"] if priced else None,
        latency_ms=round(response.elapsed.total_seconds() * 1000, 1),
        served_by=response.headers.get("x-nymgate-served-by"),
        fell_back=response.headers.get("x-nymgate-fallback-depth", "0") != "0",
        pinned=pinned,
    )


def _request(case: Case) -> dict[str, Any]:
    messages = [{"role": "system", "content": case.system}] if case.system else []
    messages.append({"role": "user", "content": case.prompt})
    body: dict[str, Any] = {"model": case.model, "messages": messages}
    if isinstance(case.expected, dict):
        wanted = {"name": "answer", "strict": True, "schema": schema_for(case.expected)}
        body["response_format"] = {"type": "json_schema", "json_schema": wanted}
    return body


async def _usage(client: httpx.AsyncClient, moment: int) -> Any:
    """The meter's own totals, which include a corrective retry and failed attempts."""
    return (await client.get("/v1/usage", params={"at": moment})).raise_for_status().json()


def _error(response: httpx.Response) -> str:
    match response.json():
        case {"error": {"message": message}} | {"message": message}:
            return f"{response.status_code}: {message}"
    return str(response.status_code)
