"""Ten minutes of mixed and unruly traffic on the real process: `python -m benchmarks.soak`."""

import argparse
import sys
import time

import uvloop

from benchmarks.harness.measuring import Rig, print_table, with_budget
from benchmarks.soak import checks
from benchmarks.soak.clients import FLAPPING, PATIENCE
from benchmarks.soak.providers import Providers
from benchmarks.soak.tally import Tally
from benchmarks.soak.traffic import STREAMS, fill_span_cache, send_traffic
from tests.support.accounts import PRICE, set_limits
from tests.support.gateway import Gateway

TENANTS = 8
# Long enough for the smaller caches to fill, SQLite's among them.
WARM_UP_SECONDS = 200
# 20,000 in ten minutes.
STREAMS_PER_SECOND = 100 / 3
FULL_RATE = 52


def start_gateway(rig, providers):
    keys = ["env:PROVIDER_KEY_TEST"]
    upstreams = {
        kind: {"kind": kind, "base_url": f"{providers.url}/v1", "keys": keys}
        for kind in ("openai", "anthropic", "mistral")
    }
    flapping = f"http://127.0.0.1:{providers.flapping_port}/v1"
    waits = {"timeout": 3, "stall_timeout": 3}
    upstreams["flapping"] = {"kind": "openai", "base_url": flapping, "keys": keys, **waits}
    config = {
        "log_level": "debug",
        "server": {"slow_sender_timeout": PATIENCE, "slow_reader_timeout": PATIENCE},
        "providers": upstreams,
        "prices": {f"{name}/test-model": PRICE for name in upstreams},
        "rules": {FLAPPING: ["flapping/test-model", "openai/test-model"]},
        "routing": {"breaker_cooldown": 2},
    }
    return rig.enter_context(Gateway(rig.folder(), config))


def soak(seconds, rate):
    """The checks, the visits after the warm-up, and the faults."""
    tally = Tally()

    def send(seconds):
        print(f"Sending for {seconds} s", file=sys.stderr)
        uvloop.run(send_traffic(callers, tally, seconds, rate))
        return checks.level_at_rest(gateway)

    with Rig() as rig:
        providers = rig.enter_context(Providers(rig.folder()))
        gateway = start_gateway(rig, providers)
        callers = [with_budget(gateway.caller()) for _ in range(TENANTS)]
        for caller in callers[::2]:
            set_limits(caller, concurrency=200, requests_per_minute=10**5)
        uvloop.run(fill_span_cache(callers[0], tally))
        warm = send(min(seconds, WARM_UP_SECONDS))
        began, before = time.time(), tally.seen.copy()
        last = send(seconds)

        seen = tally.seen - before
        streams = sum(seen[name] for name in STREAMS)
        results = [
            *checks.levels(warm, last),
            *checks.privacy(gateway, providers),
            *checks.answers(gateway, tally),
            checks.at_least(STREAMS_PER_SECOND * seconds * rate / FULL_RATE, streams, "Streams"),
            *checks.usage(callers, tally, streams, began),
        ]
    return results, seen, tally.faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="not counting the warm-up")
    parser.add_argument("--rate", type=float, default=FULL_RATE, help="visits a second")
    options = parser.parse_args()

    results, seen, faults = soak(options.seconds, options.rate)

    verdicts = [
        (c.name, f"{c.measured:,.0f}", c.bound, "yes" if c.holds else "NO") for c in results
    ]
    visits = [(name.replace("_", " ").capitalize(), f"{n:,}") for name, n in seen.most_common()]
    print_table(f"A soak of {options.seconds} s", ("Check", "Measured", "Bound", "Holds"), verdicts)
    print_table("Its traffic", ("Visit", "Count"), visits)
    for fault, count in faults.most_common():
        print(f"{count} x {fault}", file=sys.stderr)
    sys.exit(not all(check.holds for check in results))


if __name__ == "__main__":
    main()
