import asyncio
import threading
from functools import partial

import pytest

from nymgate_sidecar.scheduler import RESERVE, SHORT, QueueFull, Scheduler, Step

STEP = 4_000


class Rig:
    """Steps of long requests wait at a gate, so that the order of work can be read off."""

    def __init__(self, cores=1, **options):
        self.scheduler = Scheduler(cores, **options)
        self.gate = threading.Event()
        self.begun = []

    def step(self, name, gated):
        self.begun.append(name)
        if gated:
            assert self.gate.wait(30)

    async def submit(self, tenant, name, size):
        run = partial(self.step, name, size > SHORT)
        steps = (Step(STEP, run) for _ in range(0, size, STEP))
        task = asyncio.create_task(self.scheduler.run(tenant, size, steps))
        await asyncio.sleep(0.01)
        return task


def scenario(test):
    def run():
        asyncio.run(test())

    return run


@scenario
async def test_long_work_fills_every_core_and_a_short_request_still_runs_at_once():
    rig = Rig(cores=3)
    bulk = await rig.submit("a", "bulk", 100 * STEP)
    await (await rig.submit("a", "short", 100))
    assert sorted(rig.begun) == ["bulk", "bulk", "bulk", "short"]
    rig.gate.set()
    await bulk
    assert rig.begun.count("bulk") == 100


@scenario
async def test_tenants_take_turns_however_many_requests_each_has():
    rig = Rig()
    tasks = [await rig.submit("a", "a", 10 * STEP) for _ in range(5)]
    tasks.append(await rig.submit("b", "b", 20 * STEP))
    rig.gate.set()
    await asyncio.gather(*tasks)
    assert 9 <= rig.begun[:20].count("b") <= 11


@scenario
async def test_a_tenants_smaller_request_goes_first_without_starving_the_older():
    rig = Rig()
    tasks = [await rig.submit("a", "large", 100 * STEP), await rig.submit("a", "small", 20 * STEP)]
    rig.gate.set()
    await asyncio.gather(*tasks)
    assert rig.begun[:26].count("small") == 20
    assert "large" in rig.begun[1:7]


@scenario
async def test_cancelled_work_is_dropped_and_frees_its_room():
    rig = Rig(capacity=100 * STEP)
    gone = await rig.submit("a", "gone", 100 * STEP)
    gone.cancel()
    await asyncio.wait([gone])
    rig.gate.set()
    await (await rig.submit("a", "next", 100 * STEP))
    assert rig.begun.count("gone") == 1


@scenario
async def test_a_full_queue_refuses_the_tenant_that_filled_it_first_and_short_requests_last():
    rig = Rig(capacity=100 * STEP)
    tasks = [await rig.submit("a", "a", 70 * STEP)]
    with pytest.raises(QueueFull):
        await (await rig.submit("a", "a", 20 * STEP))
    tasks.append(await rig.submit("b", "b", 30 * STEP))
    with pytest.raises(QueueFull):
        await (await rig.submit("c", "c", 20 * STEP))
    await (await rig.submit("a", "short", min(SHORT, RESERVE)))
    rig.gate.set()
    await asyncio.gather(*tasks)


@scenario
async def test_a_failed_step_fails_its_request_alone():
    rig = Rig()
    with pytest.raises(ZeroDivisionError):
        await rig.scheduler.run("a", 1, iter([Step(1, lambda: 1 / 0)]))
    await (await rig.submit("a", "next", 1))
    assert rig.begun == ["next"]
