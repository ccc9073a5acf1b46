"""CPU per request beside the bare relay, at 64 connections: `python -m benchmarks.overhead`."""

import argparse
import json
from statistics import median

from benchmarks.harness.measuring import CONNECTIONS, Rig, cpu_of, load, print_table
from benchmarks.harness.texts import Texts

REQUEST_SIZE = 1024


def request(texts, **fields):
    message = {"role": "user", "content": ""}
    body = {"model": "openai/test-model", "messages": [message], **fields}
    message["content"] = texts.prose(REQUEST_SIZE - len(json.dumps(body)))
    return json.dumps(body).encode()


def microseconds(caller, bodies):
    own, children = cpu_of(caller.gateway, lambda: load(caller, bodies))
    return (own + children) / len(bodies) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    texts = Texts(seed=1)
    repeated = [request(texts) for _ in range(CONNECTIONS)] * 50
    streams = [request(texts, stream=True) for _ in range(CONNECTIONS)] * 2

    with Rig() as rig:
        upstream = rig.script("upstream")
        relay, off, on = rig.relay(upstream), rig.gateway(upstream, "off"), rig.gateway(upstream)
        # The name, the gateway, what the relay is sent, and what the gateway is sent.
        cases = [
            ("1 KB, redaction off", off, repeated, lambda: repeated),
            ("1 KB, redaction on, text seen before", on, repeated, lambda: repeated),
            ("1 KB of new prose", on, repeated, lambda: [request(texts) for _ in range(128)]),
            ("100 events, redaction off", off, streams, lambda: streams),
            ("100 events, redaction on, text seen before", on, streams, lambda: streams),
        ]
        rows = []
        for name, gateway, baseline, bodies in cases:
            load(relay, baseline[:CONNECTIONS])
            load(gateway, bodies()[:CONNECTIONS])
            # The two take turns, so that a busy moment on the machine falls on both.
            pairs = [
                (microseconds(relay, baseline), microseconds(gateway, bodies()))
                for _ in range(rounds)
            ]
            bare, full = map(median, zip(*pairs, strict=True))
            ratio = median(ours / theirs for theirs, ours in pairs)
            rows.append((name, f"{bare:,.0f}", f"{full:,.0f}", f"{ratio:.2f}x"))

    columns = ("Request", "Bare relay, µs", "Gateway and sidecar, µs", "Ratio")
    print_table(f"CPU per request, median of {rounds} rounds", columns, rows)


if __name__ == "__main__":
    main()
