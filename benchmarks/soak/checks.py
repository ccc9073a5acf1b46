"""What must hold after the soak."""

import re
import sys
import time
from collections import Counter
from typing import NamedTuple

from benchmarks.soak.providers import LEAK, MARKED
from tests.support.accounts import rows

# Longer than the gateway keeps an unused connection to a provider, or memory that it has freed.
REST_SECONDS = 10
# For the smaller caches, which go on filling, and for blocks that a few live objects pin.
MEMORY_ALLOWANCE = 1.15
# A third are meant to be, but the flapping provider ends some before their client does.
ABANDONED_SHARE = 0.3


class Check(NamedTuple):
    name: str
    measured: float
    bound: str
    holds: bool


class Level(NamedTuple):
    megabytes: float
    tasks: int
    sockets: int


def at_most(bound, measured, name):
    return Check(name, measured, f"at most {bound:,.0f}", measured <= bound)


def at_least(bound, measured, name):
    return Check(name, measured, f"at least {bound:,.0f}", measured >= bound)


def level_at_rest(gateway):
    """The least of several looks, since periodic work, such as listing models, comes and goes."""
    time.sleep(REST_SECONDS)
    process, looks = gateway.tree[0], []
    for _ in range(10):
        tasks, sockets = _metric(gateway, "tasks"), len(process.net_connections("tcp"))
        looks.append(Level(process.memory_info().rss / 1e6, tasks, sockets))
        time.sleep(1.2)
    return Level(*map(min, zip(*looks, strict=True)))


def levels(warm, last):
    memory = f"Gateway's memory at rest, MB (warm: {warm.megabytes:.0f})"
    yield at_most(warm.megabytes * MEMORY_ALLOWANCE, last.megabytes, memory)
    yield at_most(warm.tasks, last.tasks, "Tasks at rest")
    yield at_most(warm.sockets, last.sockets, "Sockets at rest")


def privacy(gateway, providers):
    files = [gateway.log_path, *(path for path in gateway.data_dir.rglob("*") if path.is_file())]
    written = sum(len(MARKED.findall(path.read_bytes())) for path in files)
    yield at_most(0, providers.logs.count(LEAK), "Requests that left with a marked value")
    yield at_most(0, written, "Marked values in the debug log or the store")


def answers(gateway, tally):
    errors = gateway.logs.count('"level":"error"') - gateway.logs.count("the detector exited")
    cut = _metric(gateway, 'connections_dropped_total{reason="slow_reader"}')
    yield at_most(0, tally.faults.total(), "Wrong answers and unexplained failures")
    yield at_most(0, errors, "Errors in the log, but for the kills")
    yield at_least(min(1, tally.seen["stopped_reader"]), cut, "Readers cut off")


def usage(callers, tally, streams, since):
    """The rows are matched from the start. `streams` were opened after `since`."""
    written = [row for caller in callers for row in rows(caller)]
    statuses = Counter(row["status"] for row in written if row["created_at"] > since)
    print(f"Usage rows by status: {dict(statuses)}", file=sys.stderr)
    mismatches = f"Mismatches between {tally.begun.total():,} answers and their usage rows"
    yield at_least(streams * ABANDONED_SHARE, statuses[499], "Streams billed as abandoned")
    yield at_most(0, tally.unmatched(written), mismatches)


def _metric(gateway, name):
    found = re.search(rf"^nymgate_{re.escape(name)} (\S+)", gateway.metrics(), re.MULTILINE)
    return int(float(found[1])) if found else 0
