"""Sends the visits at a fixed rate, and kills the gateway's detector meanwhile."""

import asyncio
import math
import random
import time

import aiohttp

from benchmarks.soak.clients import FLAPPING, LARGEST_BATCH, Visit
from benchmarks.soak.tally import Fault, Refused

# Each kind's share of a thousand visits.
MIX = {
    Visit.stream: 310,
    Visit.tool_call_stream: 100,
    Visit.cached_stream: 44,
    Visit.abandoned_stream: 240,
    Visit.slow_reader: 3,
    Visit.stopped_reader: 3,
    Visit.whole: 140,
    Visit.slow_sender: 10,
    Visit.stopped_sender: 20,
    Visit.embeddings: 30,
    Visit.structured: 30,
    Visit.websocket: 20,
    Visit.preview: 20,
    Visit.admin_read: 30,
}
_EACH_MINUTE = {0: Visit.largest, 1: Visit.scrub}
STREAMS = [kind.__name__ for kind in MIX if kind.__name__.endswith(("stream", "reader"))]
KILL_SECONDS = 60
# Its tables double in size once more, after old entries have begun to make way for new ones.
_BATCHES_TO_FILL = 48
_PILE_UP_SECONDS = 6
_MAX_OPEN = 300
_VISIT_SECONDS = 120
_BROKEN_STREAM = ("upstream_error", "upstream_stream_stalled")


async def fill_span_cache(caller, tally):
    """A gateway is warm only once this is full. Else its filling would pass for a leak."""
    async with aiohttp.ClientSession(caller.gateway.url) as session:
        for seed in range(_BATCHES_TO_FILL):
            await Visit(session, caller, tally, seed).embeddings(LARGEST_BATCH)


async def send_traffic(callers, tally, seconds, rate):
    """It opens with a pile-up like that behind a dead detector, so that a warm-up meets the peak.

    A slow machine falls behind the rate, since only so many visits are open at once.
    """
    chance, room = random.Random(tally.seen.total()), asyncio.Semaphore(_MAX_OPEN)
    gateway, began = callers[0].gateway, time.monotonic()
    session = aiohttp.ClientSession(gateway.url, connector=aiohttp.TCPConnector(limit=0))
    async with session, asyncio.TaskGroup() as tasks:
        tasks.create_task(_kill_detectors(session, gateway, tally, seconds))
        for number in range(-int(_PILE_UP_SECONDS * rate), int(seconds * rate)):
            await asyncio.sleep(began + number / rate - time.monotonic())
            await room.acquire()
            if time.monotonic() > began + seconds + 1:
                break
            [kind] = chance.choices(list(MIX), MIX.values())
            kind = _EACH_MINUTE.get(number % int(KILL_SECONDS * rate), kind)
            visit = Visit(session, chance.choice(callers), tally, chance.random())
            tasks.create_task(_pay(visit, kind, tally)).add_done_callback(lambda _: room.release())


async def _pay(visit, kind, tally):
    name, began = kind.__name__, time.monotonic()
    try:
        async with asyncio.timeout(_VISIT_SECONDS):
            await kind(visit)
    except Refused as refusal:
        [code] = refusal.args
        if code == "redaction_unavailable" and began < tally.detector_back_at:
            name = "refused_while_the_detector_restarted"
        elif code in _BROKEN_STREAM and visit.model == FLAPPING and visit.label in tally.begun:
            tally.seen["broken_by_the_flapping_provider"] += 1
        else:
            tally.faults[f"{name}: {code}"] += 1
    except (Fault, aiohttp.ClientError, TimeoutError) as error:
        tally.faults[f"{name}: {error!r}"] += 1
    tally.seen[name] += 1


async def _kill_detectors(session, gateway, tally, seconds):
    period, began = min(KILL_SECONDS, seconds), time.monotonic()
    for moment in range(period // 2, seconds, period):
        await asyncio.sleep(began + moment - time.monotonic())
        [detector] = [child for child in gateway.tree if "nymgate_sidecar" in child.cmdline()]
        tally.detector_back_at = math.inf
        detector.kill()
        async with asyncio.timeout(KILL_SECONDS):
            await _until_ready(session)
        tally.detector_back_at = time.monotonic()


async def _until_ready(session):
    while True:
        await asyncio.sleep(0.2)
        async with session.get("/readyz") as answer:
            if answer.ok:
                return
