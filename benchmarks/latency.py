"""Latency at 1,000 plain requests a second: `python -m benchmarks.latency`.

The load is an open loop. Requests fall due at random moments, whether or not earlier ones have been
answered, and each is timed from its due moment, so a stall counts against all that it delays.
"""

import argparse
import collections
import contextlib
import itertools
import random
import select
import socket
import time
from functools import partial
from statistics import median, quantiles

import httptools

from benchmarks.harness.comparing import verdict
from benchmarks.harness.measuring import CONNECTIONS, Rig, in_turns, print_table, with_budget
from benchmarks.harness.texts import Texts
from benchmarks.overhead import request
from tests.support.gateway import Caller

TARGET_MS = 3
PATIENCE = 10


class Connection(socket.socket):
    """A blocking socket under select(2), since an event loop's timers round to a millisecond."""

    def __init__(self, port):
        super().__init__()
        self.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connect(("127.0.0.1", port))
        self.parser = httptools.HttpResponseParser(self)

    def ask(self, message, due):
        self.due, self.is_answered = due, False
        self.sendall(message)

    def read(self):
        if not (data := self.recv(65536)):
            raise RuntimeError("The server closed a connection.")
        self.parser.feed_data(data)
        return self.is_answered

    def on_message_complete(self):
        if (status := self.parser.get_status_code()) != 200:
            raise RuntimeError(f"Wrong answer, status {status}")
        self.is_answered = True


def http_message(caller, body):
    head = (
        f"POST /v1/chat/completions HTTP/1.1\r\nhost: 127.0.0.1:{caller.gateway.port}\r\n"
        f"authorization: Bearer {caller.key}\r\ncontent-type: application/json\r\n"
        f"content-length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def play(connections, message, offsets):
    """Each request's seconds from its due moment to the end of its answer."""
    start = time.perf_counter()
    due = collections.deque(start + offset for offset in offsets)
    idle, busy, latencies = collections.deque(connections), [], []
    while due or busy:
        while due and idle and due[0] <= time.perf_counter():
            busy.append(idle.popleft())
            busy[-1].ask(message, due.popleft())
        wait = max(due[0] - time.perf_counter(), 0) if due and idle else PATIENCE
        readable = select.select(busy, [], [], wait)[0]
        if not readable and wait == PATIENCE:
            raise TimeoutError(f"No answer came for {PATIENCE} s.")
        for connection in filter(Connection.read, readable):
            latencies.append(time.perf_counter() - connection.due)
            busy.remove(connection)
            idle.append(connection)
    return latencies


def percentiles(caller, body, offsets):
    """The median and the 99th percentile, in milliseconds."""
    message = http_message(caller, body)
    with contextlib.ExitStack() as stack:
        port = caller.gateway.port
        connections = [stack.enter_context(Connection(port)) for _ in range(CONNECTIONS)]
        play(connections, message, [0] * CONNECTIONS)  # so that all have been accepted
        cuts = quantiles(play(connections, message, offsets), n=100)
    return cuts[49] * 1000, cuts[98] * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--rate", type=int, default=1000, help="requests a second")
    parser.add_argument("--seconds", type=int, default=3, help="the length of a round")
    options = parser.parse_args()
    chance, body = random.Random(1), request(Texts(seed=1))
    gaps = (chance.expovariate(options.rate) for _ in range(options.rate * options.seconds))
    offsets = list(itertools.accumulate(gaps))

    with Rig() as rig:
        upstream = rig.script("upstream")
        callers = {
            "Nothing": Caller(upstream, "", "", "no-key"),
            "Bare relay": rig.relay(upstream),
            "Nymgate": with_budget(rig.gateway(upstream, "off")),
        }
        measures = [partial(percentiles, caller, body, offsets) for caller in callers.values()]
        results = in_turns(measures, options.rounds)

    figures = [[median(column) for column in zip(*rounds, strict=True)] for rounds in results]
    direct_p50, direct_p99 = figures[0]
    rows = []
    for name, (p50, p99) in zip(callers, figures, strict=True):
        added = p50 - direct_p50, p99 - direct_p99
        target = verdict(f"under {TARGET_MS} ms", added[1] < TARGET_MS) if name == "Nymgate" else ""
        rows.append((name, *(f"{figure:.2f}" for figure in (p50, p99, *added)), target))
    title = f"Milliseconds at {options.rate:,} requests a second, median of {options.rounds} rounds"
    columns = ("In front of the provider", "p50", "p99", "Added at p50", "Added at p99", "Target")
    print_table(title, columns, rows)


if __name__ == "__main__":
    main()
