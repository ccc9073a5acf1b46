"""Memory with 2,000 streams open in one worker: `python -m benchmarks.open_streams`."""

import argparse
import asyncio
import itertools
import resource
import sys

import aiohttp
import uvloop

from benchmarks.harness.comparing import verdict
from benchmarks.harness.measuring import CONNECTIONS, Rig, load, print_table, with_budget
from benchmarks.harness.news import News
from benchmarks.harness.upstream import EVENTS
from benchmarks.overhead import request
from tests.support.accounts import usage
from tests.support.gateway import bearer

TARGET_MB = 300
PAUSE = 10  # after each stream's first event, so that all are open before the rest flows


class Audience:
    """Opens all the streams at once, and reads each to its end."""

    def __init__(self, caller):
        self.caller = caller
        self.open = self.most_open = self.whole = 0

    async def read(self, session, body):
        async with session.post("/v1/chat/completions", data=body) as response:
            if response.status != 200:
                raise RuntimeError(f"Status {response.status}: {await response.text()}")
            self.open += 1
            self.most_open = max(self.most_open, self.open)
            try:
                answer = await response.read()
            finally:
                self.open -= 1
        is_complete = answer.count(b'"delta"') >= EVENTS and answer.endswith(b"[DONE]\n\n")
        self.whole += is_complete and b"EMAIL_" not in answer

    async def attend(self, bodies):
        async with aiohttp.ClientSession(
            self.caller.gateway.url,
            headers=bearer(self.caller.key) | {"content-type": "application/json"},
            connector=aiohttp.TCPConnector(limit=0),
        ) as session:
            reads = (self.read(session, body) for body in bodies)
            failures = await asyncio.gather(*reads, return_exceptions=True)
        for failure in set(map(str, filter(None, failures))):
            print(failure, file=sys.stderr)


def megabytes(process, field):
    """VmRSS is the resident memory now, and VmHWM the most that it has been."""
    with open(f"/proc/{process.pid}/status") as status:
        line = next(line for line in status if line.startswith(field))
    return int(line.split()[1]) * 1024 / 1e6


def hold_open(profile, count, gap):
    news = News(seed=1)
    bodies = [request(news, stream=True) for _ in range(CONNECTIONS)]
    with Rig() as rig:
        caller = with_budget(rig.gateway(rig.script("upstream", gap, PAUSE), profile))
        load(caller, [body.replace(b', "stream": true', b"") for body in bodies])
        # Each is new to the detector.
        prompts = (
            body.replace(b"@", b"%d@" % number, 1)
            for number, body in zip(range(count), itertools.cycle(bodies))
        )
        worker = caller.gateway.process
        before = megabytes(worker, "VmRSS")
        audience = Audience(caller)
        uvloop.run(audience.attend(prompts))
        if (metered := usage(caller)["requests"] - len(bodies)) < audience.whole:
            raise RuntimeError(f"{metered} usage rows for {audience.whole} streams")
        return audience.most_open, count - audience.whole, before, megabytes(worker, "VmHWM")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=2000)
    parser.add_argument("--gap", type=float, default=0.2, help="seconds between events")
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    rows, is_sound = [], True
    for name, profile in [("Plain", "off"), ("Restoring", "standard")]:
        most_open, dropped, before, peak = hold_open(profile, options.streams, options.gap)
        is_sound &= most_open == options.streams and not dropped
        figures = f"{most_open:,}", f"{dropped:,}", f"{before:.0f}", f"{peak:.0f}"
        each = f"{(peak - before) * 1000 / options.streams:.0f}"
        rows.append((name, *figures, each, verdict(f"under {TARGET_MB} MB", peak < TARGET_MB)))
    columns = ("Streams", "Open at once", "Dropped", "Idle, MB", "Peak, MB", "KB a stream")
    title = f"One worker's memory, with {EVENTS} events a stream, {options.gap:g} s apart"
    print_table(title, (*columns, "Target"), rows)
    if not is_sound:
        sys.exit("Some streams were dropped, or ended before the last had opened.")


if __name__ == "__main__":
    main()
