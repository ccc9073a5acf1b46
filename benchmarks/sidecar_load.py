"""The sidecar under load: `python -m benchmarks.sidecar_load [SOAK_SECONDS]`.

Short prompts are timed alone, and then while their own tenant sends bulk work. A soak of random ids
shows whether memory levels off, and Python's standard library shows cost and false alarms.
"""

import asyncio
import random
import sys
import sysconfig
import time
import uuid
from pathlib import Path
from statistics import median, quantiles

import aiohttp
import uvloop

from benchmarks.harness.measuring import CONNECTIONS, Rig, print_table
from benchmarks.harness.texts import Texts
from nymgate_middleware.redaction.policy import PROFILES
from nymgate_sidecar.detector import Detector
from nymgate_sidecar.spans import TAGGER_CATEGORIES
from tests.support.gateway import Sidecar

KB = 1000
STANDARD = PROFILES["standard"]
PAUSE = 0.02


async def detect(session, texts):
    body = {"texts": texts, "categories": sorted(STANDARD), "tenant": "one"}
    async with session.post("/v1/detect", json=body) as response:
        await response.read()
        return response.status


async def send_all(session, requests):
    queue = iter(requests)

    async def connection():
        return [await detect(session, texts) for texts in queue]

    statuses = await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
    return [status for each in statuses for status in each]


async def beside(session, texts, bulk):
    """The latencies of short prompts while `bulk` runs, and how many requests were refused."""
    background = asyncio.create_task(send_all(session, bulk))
    latencies, statuses = [], []
    while not background.done() or (not bulk and len(latencies) < 200):
        prompt = texts.prose(KB // 2)
        start = time.perf_counter()
        statuses.append(await detect(session, [prompt]))
        latencies.append((time.perf_counter() - start) * 1000)
        await asyncio.sleep(PAUSE)
    return latencies, sum(status != 200 for status in statuses + await background)


async def fairness(session, sidecar):
    texts = Texts(seed=4)
    loads = {
        "Nothing": list,
        "2,048 chunks of 2 KB, one request": lambda: [[texts.prose(2 * KB) for _ in range(2048)]],
        "2,048 chunks of 2 KB, one each": lambda: [[texts.prose(2 * KB)] for _ in range(2048)],
        "50 transcripts of 200 KB": lambda: [
            [texts.prose(100 * KB), texts.source(100 * KB)] for _ in range(50)
        ],
    }
    rows = []
    for name, make in loads.items():
        bulk = make()
        start, cpu = time.perf_counter(), sidecar.cpu_seconds()
        latencies, refused = await beside(session, texts, bulk)
        cores = (sidecar.cpu_seconds() - cpu) / (time.perf_counter() - start)
        p99 = quantiles(latencies, n=100, method="inclusive")[-1]
        rows.append((name, f"{median(latencies):.0f}", f"{p99:.0f}", str(refused), f"{cores:.1f}"))
    columns = ("Bulk work", "Median, ms", "p99, ms", "Refused", "Cores busy")
    print_table("Prompts of 500 characters beside bulk work of the same tenant", columns, rows)


async def soak(session, sidecar, seconds):
    def ids():
        return [f"{uuid.uuid4()} {uuid.uuid4().hex[:12]}" for _ in range(100)]

    def table():
        # The densest text there is, and so the largest buffers.
        return "".join(f"{n},u{random.getrandbits(24)}@a.example\n" for n in range(400))

    rows = []
    for quarter in range(1, 5):
        end = time.monotonic() + seconds / 4
        while time.monotonic() < end:
            await send_all(session, [ids(), ids(), [" ".join(ids())], [table()]])
        resident = sidecar.tree[0].memory_info().rss / 1e6
        rows.append((f"{quarter * seconds / 4:.0f}", f"{resident:.0f}"))
    print_table("A soak of random ids", ("Seconds", "Resident, MB"), rows)


def rules_on_source_code():
    detector = Detector()
    library = Path(sysconfig.get_path("stdlib"))
    paths = sorted(path for path in library.rglob("*.py") if "site-packages" not in path.parts)
    texts = [
        path.read_text(errors="replace")[: 30 * KB] for path in random.Random(1).sample(paths, 200)
    ]
    size = sum(map(len, texts)) / KB
    rows = []
    for name, categories in (("Rules", STANDARD - set(TAGGER_CATEGORIES)), ("All", STANDARD)):
        start = time.process_time()
        findings = sum(map(len, detector.detect(texts, categories)))
        cost = (time.process_time() - start) * 1000 / size
        rows.append((name, f"{cost:.2f}", f"{findings / size:.3f}"))
    columns = ("Detectors", "CPU ms per KB", "Findings per KB, true ones included")
    print_table(f"{size:.0f} KB of Python's standard library", columns, rows)


async def main(soak_seconds):
    with Rig() as rig:
        sidecar = rig.enter_context(Sidecar(rig.folder()))
        async with aiohttp.ClientSession(
            sidecar.url, timeout=aiohttp.ClientTimeout(total=None)
        ) as session:
            await fairness(session, sidecar)
            await soak(session, sidecar, soak_seconds)


if __name__ == "__main__":
    uvloop.run(main(float(sys.argv[1]) if sys.argv[1:] else 240))
    rules_on_source_code()
