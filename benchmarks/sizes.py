"""Each interface at 200 B, 20 KB and 2 MB: `python -m benchmarks.sizes`."""

import argparse
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.harness import workloads
from benchmarks.harness.measuring import Rig, cpu_of, print_table
from benchmarks.harness.mirror import Mirror
from benchmarks.harness.texts import Texts
from benchmarks.harness.workloads import CHAT, MESSAGES, PREVIEW, RESPONSES, conversation
from tests.support.process import NYMGATE

TURN_BYTES = 1000
# The turns or inputs of a request, their size, and the requests in a round.
SIZES = {"200 B": (1, 120, 40), "20 KB": (20, TURN_BYTES, 10), "2 MB": (2048, TURN_BYTES, 1)}
CONVERSATIONS = {
    "Chat": (CHAT, "openai"),
    "Responses": (RESPONSES, "openai"),
    "Messages": (MESSAGES, "anthropic"),
    "Chat to Messages": (CHAT, "anthropic"),
    "Messages to chat": (MESSAGES, "chat"),
    "Responses to chat": (RESPONSES, "chat"),
    "Responses to Messages": (RESPONSES, "anthropic"),
}
INTERFACES = {
    **{name: partial(conversation, *way) for name, way in CONVERSATIONS.items()},
    **{
        f"{name}, streamed": partial(conversation, *way, stream=True)
        for name, way in CONVERSATIONS.items()
    },
    "Structured output": workloads.structured,
    "Embeddings": workloads.embeddings,
    "Preview": workloads.preview,
}
_PROBE_GAP = 0.002


def post(caller, path, body):
    headers = {"content-type": "application/json"}
    return caller.request("POST", path, headers, content=body).raise_for_status().content


def milliseconds(caller, path, body, count=1):
    """CPU for each of so many requests, one after the other."""

    def work():
        for _ in range(count):
            post(caller, path, body)

    return sum(cpu_of(caller.gateway, work)) / count * 1000


def beside_relay(relay, caller, workload, count, rounds):
    """The gateway's CPU for one request, and its ratio to the relay's."""
    path, body = workload.path, json.dumps(workload.body).encode()
    workload.check(post(caller, path, body))
    # The provider has no preview, so the relay is given the request that is previewed.
    bare = (CHAT, json.dumps(workload.body["body"]).encode()) if path == PREVIEW else (path, body)
    post(relay, *bare)
    pairs = [
        (milliseconds(relay, *bare, count), milliseconds(caller, path, body, count))
        for _ in range(rounds)
    ]
    return median(ours for _, ours in pairs), median(ours / theirs for theirs, ours in pairs)


def longest_wait(caller, workload):
    """In milliseconds, for the smallest of requests while this one is served."""
    body, longest = json.dumps(workload.body).encode(), 0
    with ThreadPoolExecutor(1) as pool:
        large = pool.submit(post, caller, workload.path, body)
        while not large.done():
            began = time.perf_counter()
            caller.get("/healthz").raise_for_status()
            longest = max(longest, time.perf_counter() - began)
            time.sleep(_PROBE_GAP)
        large.result()
    return longest * 1000


def new_text(caller, texts):
    """Also leaves these texts in the span cache."""
    costs = []
    for each in texts.values():
        body = json.dumps(conversation(CHAT, "openai", each).body).encode()
        costs.append(milliseconds(caller, CHAT, body))
    return costs


def scrub(gateway, texts):
    costs = []
    for each in texts.values():
        file = Path(gateway.directory, "letters.txt")
        file.write_text("\n".join(each))
        command = [NYMGATE, "scrub", file, "--config", gateway.config_file()]
        seconds, scrubbed = workloads.cpu_of_command(command)
        if scrubbed.count("<EMAIL>") < len(each):
            raise RuntimeError("`nymgate scrub` missed an email address.")
        costs.append(seconds * 1000)
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="the interfaces with this in their name")
    options = parser.parse_args()
    prose = Texts(seed=1).prose
    texts = {name: [prose(size) for _ in range(turns)] for name, (turns, size, _) in SIZES.items()}

    rows = []
    with Rig() as rig:
        mirror = rig.enter_context(Mirror(rig.folder()))
        relay = rig.relay(mirror)
        caller = rig.enter_context(workloads.gateway_to(mirror, rig.folder())).caller()
        caller.chat("Write to Ilse Varga.").raise_for_status()
        scanning = {"Chat": new_text(caller, texts)}
        for name, build in INTERFACES.items():
            if options.only not in name:
                continue
            print(name, file=sys.stderr)
            loads = [build(each) for each in texts.values()]
            costs = [
                beside_relay(relay, caller, load, count, options.rounds)
                for load, (_, _, count) in zip(loads, SIZES.values(), strict=True)
            ]
            cells = [f"{cost:,.2f} ({ratio:.1f}x)" for cost, ratio in costs]
            growth = costs[-1][0] / costs[-2][0]
            rows.append((name, *cells, f"{growth:.0f}x", f"{longest_wait(caller, loads[-1]):.0f}"))
        if options.only in "scrub":
            scanning["`nymgate scrub`, with its start"] = scrub(caller.gateway, texts)

    columns = ("Interface", *SIZES, "2 MB over 20 KB", "Longest wait beside 2 MB, ms")
    print_table("CPU in ms for text seen before, and its ratio to the bare relay", columns, rows)
    rows = [(name, *(f"{cost:,.0f}" for cost in costs)) for name, costs in scanning.items()]
    print_table("CPU in ms for new text", ("Interface", *SIZES), rows)


if __name__ == "__main__":
    main()
