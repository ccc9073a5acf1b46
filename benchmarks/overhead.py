"""CPU per request beside the bare relay and LiteLLM: `python -m benchmarks.overhead`."""

import argparse
import json
from functools import partial

from benchmarks.harness import peers
from benchmarks.harness.comparing import COLUMNS, Rival, compare
from benchmarks.harness.measuring import (
    CONNECTIONS,
    Rig,
    cpu_in_all,
    load,
    print_table,
    with_budget,
)
from benchmarks.harness.news import News

REQUEST_SIZE = 1024


def request(texts, **fields):
    message = {"role": "user", "content": ""}
    body = {"model": "openai/test-model", "messages": [message], **fields}
    message["content"] = texts.prose(REQUEST_SIZE - len(json.dumps(body)))
    return json.dumps(body).encode()


def loaded(caller, bodies):
    return lambda: cpu_in_all(caller, partial(load, caller, bodies)) / len(bodies)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--without-litellm", action="store_true")
    options = parser.parse_args()
    news = News(seed=1)
    requests = [request(news) for _ in range(CONNECTIONS)]
    plain = requests * 50
    streams = [request(news, stream=True) for _ in range(CONNECTIONS)]

    with Rig() as rig:
        upstream = rig.script("upstream")
        relay = rig.relay(upstream)
        off, on = (with_budget(rig.gateway(upstream, profile)) for profile in ("off", "standard"))
        litellm = []
        if not options.without_litellm:
            peer = peers.litellm(rig, upstream)
            litellm.append(Rival(peers.LITELLM, loaded(peer, requests * 4), 1 / 30))

        rows = []
        for work, gateway, bodies, limit, others in [
            ("Plain 1 KB request", off, plain, 2, litellm),
            ("Redacted 1 KB request, all cached", on, plain, 3, []),
            ("Stream of 100 events, plain", off, streams, 1.5, []),
            ("Stream of 100 events, restoring", on, streams, 2, []),
        ]:
            rivals = [Rival("Bare relay", loaded(relay, bodies), limit), *others]
            rows += compare(work, loaded(gateway, bodies), rivals, options.rounds)
    print_table(f"CPU per request, median of {options.rounds} rounds", COLUMNS, rows)


if __name__ == "__main__":
    main()
