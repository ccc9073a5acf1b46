"""What counting costs, and how fast usage is read: `python -m benchmarks.accounting`."""

import argparse
import asyncio
import contextlib
import itertools
import random
import time
from functools import partial
from statistics import median

import aiohttp
import msgspec
import uvloop

from benchmarks.harness.measuring import (
    CONNECTIONS,
    Rig,
    cpu_in_all,
    in_turns,
    print_table,
    with_budget,
)
from benchmarks.harness.texts import Texts
from benchmarks.overhead import request
from nymgate.accounting import writing
from nymgate.config.settings import Settings
from nymgate.storage.store import Store
from nymgate_middleware.budget.windows import start_of
from nymgate_middleware.meter.row import Row
from nymgate_middleware.meter.users import EndUsers
from tests.support.accounts import own, set_cap, set_limits
from tests.support.gateway import bearer

BATCH = 20_000
CALLS_A_USER = 20
TENANTS = 500
ROUTES = [
    "/usage?window=month",
    *(
        f"/usage/breakdown?window=month&group_by={group}"
        for group in ("model", "provider", "key", "user", "client_request_id")
    ),
    "/usage/series?interval=hour",
    "/usage/series?interval=day",
    "/requests",
]


def overhead(rig, upstream, rounds):
    texts = Texts(seed=1)
    bodies = [request(texts) for _ in range(CONNECTIONS)] * 50
    relay, plain = rig.relay(upstream), rig.gateway(upstream, "off")
    bound = plain.gateway.caller()
    for holder in ("tenant", "key", "user"):
        set_cap(bound, holder, cost=10**6, tokens=10**12)
    set_limits(bound, requests_per_minute=10**7, tokens_per_minute=10**10, concurrency=1000)
    crowd = [with_budget(plain.gateway.caller()) for _ in range(TENANTS)]

    rows = []
    for name, callers in [
        ("A key and metering", [plain]),
        (f"With a budget, over {TENANTS} tenants", crowd),
        ("With three budgets and three limits", [bound]),
    ]:
        measures = [partial(microseconds, each, bodies) for each in ([relay], callers)]
        bare, full = in_turns(measures, rounds)
        ratio = median(ours / theirs for theirs, ours in zip(bare, full, strict=True))
        rows.append((name, f"{median(bare):,.0f}", f"{median(full):,.0f}", f"{ratio:.2f}x"))
    columns = ("1 KB request, redaction off", "Bare relay, µs", "Gateway, µs", "Ratio")
    print_table(f"CPU per request, median of {rounds} rounds", columns, rows)


def microseconds(callers, bodies):
    """The requests take the callers' keys in turn."""
    server, turns = callers[0].gateway, zip(bodies, itertools.cycle(callers))

    async def connection(session):
        for body, caller in turns:
            headers = bearer(caller.key) | {"content-type": "application/json"}
            async with session.post("/v1/chat/completions", data=body, headers=headers) as answer:
                assert b'"stop"' in await answer.read()

    async def load():
        async with aiohttp.ClientSession(server.url) as session:
            await asyncio.gather(*(connection(session) for _ in range(CONNECTIONS)))

    return cpu_in_all(callers[0], lambda: uvloop.run(load())) / len(bodies) * 1e6


async def fill(store, tenant, count):
    """The hardest case: one tenant and month, with many end users and a label for each call."""
    chance, users, now = random.Random(1), EndUsers(store.keyring), int(time.time())
    first = start_of("month", now) * 1000
    for batch in range(0, count, BATCH):
        rows = []
        for number in range(batch, min(batch + BATCH, count)):
            at = first + (now * 1000 - first) * number // count
            session = number // CALLS_A_USER
            user = users.conceal(tenant, f"user-{session}")
            names = (f"req_{chance.randbytes(12).hex()}", tenant, f"key_{session % 1000}")
            served = ("/v1/chat/completions", f"provider-{session % 4}", f"model-{session % 40}")
            tokens = chance.randrange(5000)
            counts = {"prompt_tokens": tokens, "nanodollars": tokens * 1000}
            rows.append(Row(at, *names, *user, f"job-{number:08}", None, *served, 200, **counts))
        await writing.write(store.database, rows)


def reading(rig, upstream, count):
    caller = rig.gateway(upstream, "off")
    settings = msgspec.convert({"data_dir": str(caller.gateway.data_dir)}, Settings)
    with contextlib.closing(Store(settings)) as store:
        asyncio.run(fill(store, caller.tenant_id, count))
    assert own(caller, "GET", ROUTES[0]).json()["requests"] == count

    rows = []
    for route in ROUTES:
        times = []
        for _ in range(9):
            began = time.perf_counter()
            own(caller, "GET", route).raise_for_status()
            times.append((time.perf_counter() - began) * 1000)
        rows.append((f"`{route}`", f"{median(times):.1f}", f"{max(times):.1f}"))
    print_table(f"Usage routes over {count:,} rows", ("Route", "Median, ms", "Slowest, ms"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="0 skips the cost of counting")
    parser.add_argument("--rows", type=int, default=1_000_000, help="0 skips the usage routes")
    options = parser.parse_args()
    with Rig() as rig:
        upstream = rig.script("upstream")
        if options.rounds:
            overhead(rig, upstream, options.rounds)
        if options.rows:
            reading(rig, upstream, options.rows)


if __name__ == "__main__":
    main()
