"""CPU that name resolution and failover add to a healthy call: `python -m benchmarks.routing`.

The two layers run in this process, on the real router and store, around an upstream that answers
at once. The baseline is that upstream alone.
"""

import os
import tempfile
import time
from statistics import median

import msgspec

from benchmarks.harness.measuring import print_table
from nymgate.cli.boot import with_services
from nymgate.config.settings import Settings
from nymgate.routing.settings import Rule
from nymgate.storage.tenants import TenantFields
from nymgate_middleware.call import SCOPE_KEY, Call
from nymgate_middleware.identity import Identity
from nymgate_middleware.routing.failover import Failover
from nymgate_middleware.routing.resolve import Resolve
from nymgate_middleware.wire.routes import MAIN_ROUTES

CALLS = 5_000
ROUNDS = 9
TENANTS = 1_000
# Its models are fixed, so nothing is ever sent to this address.
PROVIDER = {"base_url": "http://127.0.0.1:9/v1", "keys": ["env:PROVIDER_KEY_TEST"]}
CONFIG = {
    "log_level": "error",
    "providers": {"main": {"kind": "openai", "models": ["gpt-4o", "gpt-4o-mini"], **PROVIDER}},
    "tiers": {"answer": ["main/gpt-4o", "main/gpt-4o-mini"]},
    "redaction": {"profile": "off"},
}


async def upstream(scope, receive, send):
    pass


async def microseconds(app, model, identities):
    body = {"model": model, "messages": [{"role": "user", "content": "Hello"}]}
    calls = (
        Call(
            "id", {}, MAIN_ROUTES["chat"], identity=identities[number % len(identities)], body=body
        )
        for number in range(CALLS)
    )
    began = time.process_time()
    for call in calls:
        await app({SCOPE_KEY: call}, None, None)
    return (time.process_time() - began) / CALLS * 1e6


async def measure(services):
    router = services.router
    failover = Failover(upstream, services.settings.routing, router.breakers, services.metrics)
    routed = Resolve(failover, router)
    identities = []
    for number in range(TENANTS):
        tenant = await services.store.tenants.create(TenantFields(name=f"tenant-{number}"))
        await router.stored.put(tenant.id, "rule", "gpt-*", Rule(match="gpt-*", chain=["answer"]))
        identities.append(Identity("key", "key", "data", tenant.id))
    restricted = Identity("key", "key", "data", identities[0].tenant, models=("fast", "answer"))

    cases = [
        ("provider/model", "main/gpt-4o", identities[:1]),
        ("A tier", "answer", identities[:1]),
        ("An alias", "fast", identities[:1]),
        ("A tier, for a key with an allow-list", "answer", [restricted]),
        (f"A pattern rule, {TENANTS:,} tenants in turn", "gpt-4", identities),
    ]
    rows = []
    for name, model, callers in cases:
        await microseconds(routed, model, callers)
        added = median(
            [
                await microseconds(routed, model, callers)
                - await microseconds(upstream, model, callers)
                for _ in range(ROUNDS)
            ]
        )
        rows.append((name, f"{added:.1f}"))
    print_table(f"CPU added to a call, median of {ROUNDS} rounds", ("Name", "µs"), rows)


def main():
    os.environ["PROVIDER_KEY_TEST"] = "never-sent"
    with tempfile.TemporaryDirectory(prefix="nymgate-benchmark-") as folder:
        with_services(msgspec.convert({"data_dir": folder, **CONFIG}, Settings), measure)


if __name__ == "__main__":
    main()
