"""Large requests cost in proportion and hold nobody up, and long use leaves nothing behind."""

import asyncio
import random
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest

from tests.support.exchange import Reply
from tests.support.gateway import bearer
from tests.support.process import eventually
from tests.support.samples import CHAT, EMAIL, LETTER, body_for

MB = 1_000_000


def addresses(count):
    return "\n".join(f"{row},member{row}x{count}@corp.example" for row in range(count))


def log_file(size):
    lines = (
        f"09:14:{row % 60:02} job {size + row} took {row % 977} ms" for row in range(size // 20)
    )
    return "\n".join(lines)[:size] + f"\nreported by {EMAIL}"


@pytest.mark.parametrize(("make", "size"), [(addresses, 20_000), (log_file, 1_100_000)])
def test_a_large_text_costs_in_proportion_and_holds_nobody_up(
    gateway, sidecar, caller, provider, make, size
):
    def cost(text):
        began, cpu = time.monotonic(), gateway.cpu_seconds() + sidecar.cpu_seconds()
        answer = caller.chat(text).raise_for_status().json()
        assert answer["choices"][0]["message"]["content"] == text
        return time.monotonic() - began, gateway.cpu_seconds() + sidecar.cpu_seconds() - cpu

    _, cpu_of_a_tenth = cost(make(size // 10))
    bystander, waits = gateway.caller(), []
    with ThreadPoolExecutor() as pool:
        large = pool.submit(cost, make(size))
        while not large.done():
            response = bystander.chat(f"Note {len(waits)}: write to {EMAIL}").raise_for_status()
            waits.append(response.elapsed.total_seconds())
            time.sleep(0.2)

    seconds, cpu = large.result()
    assert cpu < 20 * cpu_of_a_tenth
    assert max(waits) < seconds / 2
    assert "@corp.example" not in provider.wire


def resident(server):
    return sum(process.memory_info().rss for process in server.tree)


def test_the_detectors_memory_levels_off_on_random_ids(sidecar, caller):
    seeded = random.Random(1)

    def feed(requests):
        for _ in range(requests):
            caller.chat(" ".join(seeded.randbytes(6).hex() for _ in range(1000))).raise_for_status()
        return resident(sidecar)

    # A vocabulary that kept these 40,000 words would take about 15 MB.
    settled = feed(10)
    assert feed(40) - settled < 8 * MB


async def open_streams(caller, count):
    """Thirty at a time, and the reader of every third one leaves after its first event."""

    async def read(session, numbers):
        for number in numbers:
            async with session.post(CHAT, json=body_for(CHAT, LETTER, stream=True)) as response:
                assert response.status == 200
                if number % 3:
                    assert (await response.read()).endswith(b"[DONE]\n\n")
                else:
                    await response.content.readline()
                    response.close()

    numbers = iter(range(count))
    async with aiohttp.ClientSession(caller.gateway.url, headers=bearer(caller.key)) as session:
        await asyncio.gather(*(read(session, numbers) for _ in range(30)))


def test_abandoned_streams_leave_no_memory_or_sockets_behind(start_gateway, provider):
    gateway = start_gateway({"log_level": "info"})
    caller, [process] = gateway.caller(), gateway.tree
    provider.default = Reply(cuts=20, gap=0.002)
    idle = process.num_fds()

    asyncio.run(open_streams(caller, 600))
    settled = resident(gateway)
    asyncio.run(open_streams(caller, 2400))

    assert resident(gateway) - settled < 5 * MB
    # Idle upstream connections are kept, at most one for each stream that ran at once.
    assert eventually(lambda: process.num_fds() <= idle + 40)
    assert len(provider.requests) == 3000
