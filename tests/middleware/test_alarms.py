import asyncio
import time

import uvloop

from nymgate_middleware.alarms import alarms_after


def test_each_alarm_rings_once_at_its_own_time_unless_it_was_cleared():
    rung = []

    async def scenario():
        alarms = alarms_after(0.05)
        for number in range(8):
            began = time.monotonic()
            alarms.set(ring := lambda n=number, t=began: rung.append((n, time.monotonic() - t)))
            if number % 3 == 0:
                alarms.clear(ring)
            await asyncio.sleep(0.1 if number == 4 else 0.01)
        await asyncio.sleep(0.15)

    # The second loop must not wait for the first one's timer.
    uvloop.run(scenario())
    asyncio.run(scenario())

    assert [number for number, _ in rung] == [1, 2, 4, 5, 7] * 2
    assert all(waited >= 0.05 for _, waited in rung)


def test_an_alarm_that_fails_does_not_silence_the_others():
    async def scenario():
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        rung = asyncio.Event()
        alarms_after(0.01).set(lambda: 1 / 0)
        alarms_after(0.01).set(rung.set)
        return await asyncio.wait_for(rung.wait(), 5)

    assert uvloop.run(scenario())
