"""Time to ready and resident memory, beside the bare relay: `python -m benchmarks.startup`."""

import time
from statistics import median

from benchmarks.harness.measuring import Rig, cpu_clock, load, print_table
from benchmarks.harness.texts import Texts
from benchmarks.overhead import request

STARTS = 3


def megabytes(server):
    own, *children = (process.memory_info().rss / 1e6 for process in server.tree)
    return own, sum(children)


def first_start(contestant, upstream, bodies):
    """On an empty data folder, so the gateway's time includes creating its database."""
    with Rig() as rig:
        began = time.monotonic()
        caller = contestant(rig, upstream)
        wall = time.monotonic() - began
        cpu = sum(map(cpu_clock, caller.gateway.tree))
        idle = megabytes(caller.gateway)
        load(caller, bodies)
        return wall, cpu, *idle, *megabytes(caller.gateway)


def main():
    texts = Texts(seed=3)
    bodies = [request(texts) for _ in range(200)] * 10
    rows = []
    with Rig() as rig:
        upstream = rig.script("upstream")
        for name, contestant in [("Bare relay", Rig.relay), ("Nymgate", Rig.gateway)]:
            runs = [first_start(contestant, upstream, bodies) for _ in range(STARTS)]
            wall, cpu, own, sidecar, own_later, sidecar_later = map(median, zip(*runs, strict=True))
            memory = f"{own:.0f}, {own_later:.0f}", f"{sidecar:.0f}, {sidecar_later:.0f}"
            rows.append((name, f"{wall:.2f}", f"{cpu:.2f}", *memory))
    title = (
        f"Median of {STARTS} first starts; memory when ready, and after {len(bodies):,} requests"
    )
    print_table(
        title, ("", "Ready after, s", "CPU until then, s", "Server, MB", "Sidecar, MB"), rows
    )


if __name__ == "__main__":
    main()
