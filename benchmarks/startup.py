"""Time and memory until ready, beside the relay and the peers: `python -m benchmarks.startup`."""

import argparse
import time
from functools import partial
from statistics import median

from benchmarks.harness import peers
from benchmarks.harness.comparing import verdict
from benchmarks.harness.measuring import Rig, cpu_clock, in_turns, print_table

TARGET_SECONDS = 3
OURS = "Nymgate, with its detector"
CONTENDERS = {
    OURS: Rig.gateway,
    "Bare relay": Rig.relay,
    f"{peers.PRIVAITE}, with its detector": peers.privaite,
    f"{peers.LITELLM}, with none": peers.litellm,
}


def first_start(start, upstream):
    """On an empty data folder, so the gateway's time includes creating its database."""
    with Rig() as rig:
        began = time.monotonic()
        server = start(rig, upstream).gateway
        wall = time.monotonic() - began
        # A process's own clock leaves out its children that have ended, such as the migration.
        ended = sum(sum(process.cpu_times()[2:4]) for process in server.tree)
        cpu = sum(map(cpu_clock, server.tree)) + ended
        own, *children = (process.memory_info().rss / 1e6 for process in server.tree)
        return wall, cpu, own, sum(children)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with Rig() as rig:
        upstream = rig.script("upstream")
        measures = [partial(first_start, start, upstream) for start in CONTENDERS.values()]
        results = in_turns(measures, rounds)

    rows = []
    for name, starts in zip(CONTENDERS, results, strict=True):
        wall, cpu, own, children = map(median, zip(*starts, strict=True))
        target = verdict(f"under {TARGET_SECONDS} s", wall < TARGET_SECONDS) if name == OURS else ""
        sidecar = f"{children:.0f}" if children else ""
        rows.append((name, f"{wall:.2f}", f"{cpu:.2f}", f"{own:.0f}", sidecar, target))
    columns = ("Gateway", "Ready after, s", "CPU until then, s", "Server, MB", "Sidecar, MB")
    print_table(f"Median of {rounds} first starts", (*columns, "Target"), rows)


if __name__ == "__main__":
    main()
