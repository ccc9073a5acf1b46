"""CPU to redact new text, beside the peers: `python -m benchmarks.redaction`.

All get the same texts. Each request is checked at both ends: its email addresses must be missing
from what the provider received, and the one that the provider repeats must be restored.
"""

import argparse
import re
import time
from functools import partial
from importlib.metadata import version

from benchmarks.detector import PRESIDIO_ENTITIES, stock_presidio
from benchmarks.harness import peers
from benchmarks.harness.comparing import COLUMNS, Rival, compare
from benchmarks.harness.installs import pipeline_site
from benchmarks.harness.measuring import Rig, cpu_in_all, print_table, with_budget
from benchmarks.harness.news import News
from tests.support.conversation import Chat
from tests.support.provider import Provider, Reply

KB = 1000
REQUESTS_A_ROUND = 12
TURNS = 30
ADDRESSEE = re.compile(r"to (\S+) about this")
PRESIDIO = f"Presidio {version('presidio-analyzer')}, analysis alone"


def acknowledge(request):
    return Reply(f"I will write to {ADDRESSEE.search(request.prompt)[1]} today.")


class Player:
    """One gateway, with a provider and a copy of the articles to itself."""

    def __init__(self, rig, start):
        self.provider = rig.enter_context(Provider())
        self.provider.default = acknowledge
        self.caller = start(rig, self.provider)
        self.news = News(seed=1)
        self.conversation = Chat(self.caller)
        self.check_a_name()

    def say(self, conversation, text):
        answer = conversation.say(text).text
        if "@example.com" in self.provider.last.text:
            raise RuntimeError(f"{type(self.caller.gateway).__name__} sent an address unmasked")
        if "@example.com" not in answer:
            raise RuntimeError(f"{type(self.caller.gateway).__name__} did not restore: {answer}")

    def check_a_name(self):
        self.say(Chat(self.caller), "Write to hb@example.com about this. Hannah Brennan asked.")
        if "Brennan" in self.provider.last.text:
            raise RuntimeError(f"{type(self.caller.gateway).__name__} sent a name unmasked")

    def new_text(self):
        def work():
            for _ in range(REQUESTS_A_ROUND):
                self.say(Chat(self.caller), self.news.prose(KB))

        return cpu_in_all(self.caller, work) / REQUESTS_A_ROUND

    def turn(self):
        return cpu_in_all(self.caller, lambda: self.say(self.conversation, self.news.prose(2 * KB)))


def analysis_alone():
    detect = stock_presidio(next(pipeline_site().glob("en_core_web_lg/en_core_web_lg-*")))
    news = News(seed=1)

    def seconds():
        texts = [news.prose(KB) for _ in range(REQUESTS_A_ROUND)]
        began = time.thread_time()
        detect(texts)
        return (time.thread_time() - began) / len(texts)

    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--turns", type=int, default=TURNS)
    options = parser.parse_args()

    with Rig() as rig:
        ours = Player(rig, lambda rig, provider: with_budget(rig.gateway(provider)))
        litellm = partial(peers.litellm_with_presidio, entities=PRESIDIO_ENTITIES)
        others = [
            (peers.PRIVAITE, Player(rig, peers.privaite), 1 / 4),
            (f"{peers.LITELLM} with Presidio", Player(rig, litellm), None),
        ]
        rivals = [Rival(name, player.new_text, limit) for name, player, limit in others]
        rivals.append(Rival(PRESIDIO, analysis_alone(), 1 / 2.5))
        rows = compare("Redacted request, 1 KB of new text", ours.new_text, rivals, options.rounds)

        rivals = [Rival(name, player.turn, limit) for name, player, limit in others]
        work = f"Turn of 2 KB in a {options.turns}-turn conversation"
        # The first turn is the round that warms up.
        rows += compare(work, ours.turn, rivals, options.turns - 1)
    print_table(f"CPU per request, median of {options.rounds} rounds or of turns", COLUMNS, rows)


if __name__ == "__main__":
    main()
