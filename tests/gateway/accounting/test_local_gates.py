import asyncio
from types import SimpleNamespace

from nymgate.accounting import local_gates
from nymgate_middleware.quota.gates import Gate


def test_upkeep_visits_each_log_once_a_minute_and_drops_only_the_empty(monkeypatch):
    now, visits, lapse = 0, [], local_gates._Log.lapse
    monkeypatch.setattr(local_gates, "time", SimpleNamespace(monotonic=lambda: now))
    gates = local_gates.LocalGates()
    at_once = [(Gate("key", "slow", "concurrency", 1, None), 1)]

    async def check():
        nonlocal now
        await gates.enter("long call", at_once)
        for number in range(100):
            await gates.enter(
                "call", [(Gate("key", f"k{number}", "requests_per_minute", 1, 60), 1)]
            )
        monkeypatch.setattr(local_gates._Log, "lapse", lambda *a: visits.append(now) or lapse(*a))
        for _ in range(24):
            now += 5
            await gates.maintain()
        assert visits == [60] * 101 + [120]
        assert await gates.enter("another", at_once) is not None

    asyncio.run(check())
