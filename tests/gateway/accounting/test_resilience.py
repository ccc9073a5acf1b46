"""Bursts over replicas, crashes, and outages of PostgreSQL and Redis."""

import contextlib
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.accounts import (
    CALL_TOKENS,
    PRICED,
    burst,
    code,
    let_spread,
    own,
    rows,
    set_cap,
    set_limits,
    usage,
)
from tests.support.backends import at, each_database
from tests.support.process import eventually
from tests.support.provider import Reply

SHORT_LEASE = {**PRICED, "budgets": {"lease_seconds": 2}}
OUTAGE_SECONDS = 30 if os.environ.get("CI") == "true" else 4


def kill(gateway):
    gateway.process.kill()
    gateway.stop()


def test_200_calls_at_once_against_a_budget_for_10(backend, provider):
    gateways = backend.start(PRICED)
    provider.default = Reply(input_tokens=10, output_tokens=100, delay=0.3)
    for cap in ({"cost": 0.0021}, {"tokens": 1100}, {"requests": 10}):
        caller = gateways[0].caller()
        set_cap(caller, **cap)
        answers = Counter(map(code, burst(gateways, caller, 200, max_tokens=100)))
        assert 0 < answers["ok"] <= 10
        assert answers.keys() <= {"ok", "quota_exceeded", "budget_exceeded"}

        # Every other hold came back: the rest of the budget serves the rest of the ten.
        turns = (at(gateways[n % len(gateways)], caller) for n in range(12))
        later = Counter(code(turn.chat("Hi", max_tokens=100)) for turn in turns)
        assert answers["ok"] + later["ok"] == 10
        eventually(lambda caller=caller: usage(caller)["cost_usd"] == 0.0021, timeout=5)


def test_limits_and_a_late_cap_hold_across_replicas(shared_backend):
    gateways = shared_backend.start(PRICED, replicas=2)
    caller = gateways[0].caller()
    set_limits(caller, requests_per_minute=6)
    assert Counter(map(code, burst(gateways, caller, 20)))["ok"] == 6

    set_limits(caller, requests_per_minute=None)
    set_cap(caller, requests=8)
    let_spread(gateways)
    assert Counter(map(code, burst(gateways, caller, 20)))["ok"] == 2


@each_database
def test_every_answer_received_before_a_kill_has_exactly_one_row(backend):
    [gateway] = backend.start(SHORT_LEASE)
    caller = gateway.caller()
    set_cap(caller, requests=100_000)
    received = []

    def keep_calling(stream):
        with contextlib.suppress(httpx.TransportError):
            while True:
                response = caller.chat("Hi", stream=stream).raise_for_status()
                received.append(response.headers["x-request-id"])

    for round_number in (1, 2):
        with ThreadPoolExecutor(8) as pool:
            calling = pool.map(keep_calling, [False, True] * 4)
            eventually(lambda least=150 * round_number: len(received) > least)
            kill(gateway)
            list(calling)
        gateway.start()

    found = rows(caller)
    reported = Counter(row["id"] for row in found if not row["estimated"])
    assert all(reported[request_id] == 1 for request_id in received)
    assert len({row["id"] for row in found}) == len(found) <= len(received) + 16
    eventually(lambda: usage(caller)["requests"] == len(rows(caller)))
    assert own(caller, "GET", "/quota").json()["day"]["requests"]["cap"] == 100_000
    assert caller.chat("Hi").is_success


def test_the_hold_of_a_dead_worker_is_charged_as_an_estimate(backend, provider):
    gateways = backend.start(SHORT_LEASE)
    caller = gateways[0].caller()
    set_cap(caller, tokens=1000)
    set_limits(caller, concurrency=1)
    provider.script(Reply(delay=60))
    with ThreadPoolExecutor() as pool:
        pool.submit(caller.chat, "Hi", max_tokens=600)
        eventually(lambda: provider.requests)
        kill(gateways[0])
    survivor = at(gateways[1] if gateways[1:] else gateways[0].start(), caller)

    [row] = eventually(lambda: rows(survivor))
    assert (row["estimated"], row["status"], row["completion_tokens"]) == (True, None, 600)
    # It is counted once: as spent, and no longer as held.
    eventually(lambda: survivor.chat("Hi", max_tokens=300).is_success, timeout=10)
    assert code(survivor.chat("Hi", max_tokens=500)) == "quota_exceeded"


def test_a_call_that_outlasts_its_lease_keeps_its_hold(shared_backend, provider):
    gateways = shared_backend.start(SHORT_LEASE, replicas=2)
    caller = gateways[0].caller()
    set_cap(caller, "key", requests=1)
    set_limits(caller, concurrency=1)
    provider.script(Reply(delay=4))
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(caller.chat, "Hi")
        time.sleep(3.2)
        assert code(at(gateways[1], caller).chat("Hi")) == "concurrency_exceeded"
        assert not rows(caller)
    assert slow.result().is_success
    assert [row["estimated"] for row in rows(caller)] == [False]


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_known_keys_work_and_no_usage_is_lost_without_postgresql(shared_backend, outage):
    [gateway] = shared_backend.start(PRICED)
    caller = gateway.caller()
    set_cap(caller, cost=50)
    # The gateway notices its own change once more, at its next look.
    time.sleep(1.2)
    answered = [caller.chat("Hi")]
    with getattr(shared_backend.postgres, outage)():
        end = time.monotonic() + (OUTAGE_SECONDS if outage == "stopped" else 4)
        while time.monotonic() < end:
            answered.append(caller.chat("Hi"))
            time.sleep(0.05)

    assert {code(answer) for answer in answered} == {"ok"}
    eventually(lambda: caller.get("/v1/usage").is_success)
    assert {row["id"] for row in rows(caller)} == {a.headers["x-request-id"] for a in answered}
    assert usage(caller)["total_tokens"] == len(answered) * CALL_TOKENS


def test_without_redis_capped_callers_are_refused_and_then_counters_are_rebuilt(shared_backend):
    [gateway] = shared_backend.start(PRICED)
    capped, limited, observed, free = (gateway.caller() for _ in range(4))
    set_cap(capped, requests=5)
    set_limits(limited, requests_per_minute=100)
    set_cap(observed, mode="observe", requests=5)
    for _ in range(3):
        capped.chat("Hi").raise_for_status()

    with shared_backend.redis.stopped():
        answers = [code(caller.chat("Hi")) for caller in (capped, limited, observed, free)]
    assert answers == ["service_unavailable", "service_unavailable", "ok", "ok"]
    assert [code(capped.chat("Hi")) for _ in range(3)] == ["ok", "ok", "quota_exceeded"]


def test_each_counting_layer_takes_two_round_trips(shared_backend):
    [gateway] = shared_backend.start({**PRICED, "budgets": {"lease_seconds": 3600}})
    caller = gateway.caller()
    set_limits(caller, requests_per_minute=1000, tokens_per_minute=10**6, concurrency=10)
    for holder in ("tenant", "key", "user"):
        set_cap(caller, holder, tokens=20_000, cost=1)
    caller.chat("Hi")

    with shared_backend.redis.client() as redis:
        redis.config_resetstat()
        began = time.monotonic()
        assert all(caller.chat("Hi").is_success for _ in range(50))
        scripts = redis.info("commandstats")["cmdstat_evalsha"]["calls"]
    # Besides, each write to the store tells the counters of its totals.
    writes = (time.monotonic() - began) * 4 + 2
    assert 50 * 4 <= scripts <= 50 * 4 + writes
