"""Finding 200 facts among 10,000 entries of memory: `python -m benchmarks.memory`.

The gateway and its detector are real, and so are the all-MiniLM-L6-v2 embeddings.
"""

import argparse
import math
import re
import statistics

from benchmarks.harness.facts import seeded_set
from benchmarks.harness.measuring import Rig, cpu_clock, print_table
from tests.support.gateway import Gateway, provider_config
from tests.support.minilm import MODEL, MiniLM
from tests.support.provider import Provider, Reply

OWNER = {"key_name": "test", "user": "reader"}
AT_ONCE = 250
TIMED_CALLS = 100
SEARCHES = {"off": "Hybrid, redaction off", "standard": "Hybrid, redaction on", "words": "Words"}


def start(rig, chat, minilm, search):
    config = {
        "providers": {"chat": provider_config(chat, "mistral")},
        "redaction": {"profile": "standard" if search == "standard" else "off", "timeout": 120},
        "memory": {"enabled": True, "timeout": 60},
    }
    if search == "words":
        config["providers"]["chat"] = provider_config(chat, "anthropic")
    else:
        config["providers"]["minilm"] = provider_config(minilm)
        config["tiers"] = {"embeddings": [f"minilm/{MODEL}"]}
    return rig.enter_context(Gateway(rig.folder(), config)).caller()


def load(caller, texts):
    path = f"/tenants/{caller.tenant_id}/memory/import"
    for start in range(0, len(texts), AT_ONCE):
        entries = [{**OWNER, "text": text} for text in texts[start : start + AT_ONCE]]
        caller.gateway.admin("POST", path, {"entries": entries}).raise_for_status()


def rank(caller, fact):
    """Where the fact comes in the search for its question, from 0."""
    search = {**OWNER, "query": fact.question, "limit": 50}
    answer = caller.gateway.admin("POST", f"/tenants/{caller.tenant_id}/memory/search", search)
    found = [hit["text"] for hit in answer.raise_for_status().json()["data"]]
    return found.index(fact.text) if fact.text in found else math.inf


def recall_milliseconds(caller, chat, facts):
    """Of real calls, by the gateway's own clock, which stops for the embedding call."""

    def total():
        metric = r"^nymgate_memory_recall_seconds_sum (\S+)"
        return 1000 * float(re.search(metric, caller.gateway.metrics(), re.MULTILINE)[1])

    headers = {"x-nymgate-session": "timed", "x-nymgate-user": OWNER["user"]}
    for fact in facts[:TIMED_CALLS]:
        chat.script(Reply("Noted."))
        before = total()
        caller.chat(fact.question, "chat/test-model", headers).raise_for_status()
        yield total() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--search", choices=SEARCHES, action="append")
    options = parser.parse_args()
    texts, facts = seeded_set(options.seed, options.entries)

    rows = []
    for search in options.search or SEARCHES:
        with Rig() as rig:
            chat = rig.enter_context(Provider())
            caller = start(rig, chat, rig.enter_context(MiniLM()), search)
            load(caller, texts)
            began = cpu_clock(caller.gateway.process)
            places = [rank(caller, fact) for fact in facts]
            cpu = 1000 * (cpu_clock(caller.gateway.process) - began) / len(facts)
            times = list(recall_milliseconds(caller, chat, facts))
            if failures := re.findall(r"memory: \w+ failed", caller.gateway.logs):
                raise RuntimeError(failures[0])
        shares = (sum(place < best for place in places) / len(places) for best in (1, 5))
        spread = min(times), statistics.median(times), statistics.quantiles(times, n=20)[-1], cpu
        rows.append(
            (SEARCHES[search], *(f"{s:.1%}" for s in shares), *(f"{t:.1f}" for t in spread))
        )
    timings = "Recall: least ms", "Median", "95th percentile", "CPU ms, a whole search request"
    columns = "Search", "First", "Top 5", *timings
    print_table(f"{len(facts)} facts among {len(texts):,} entries", columns, rows)


if __name__ == "__main__":
    main()
