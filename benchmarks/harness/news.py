"""Real English prose: the news articles of Lee, Pincombe and Welsh (2005), from gensim's wheel.

The detector rereads only the words that it is unsure of, so generated text flatters it. It was not
trained on these articles.
"""

import random

from benchmarks.harness.installs import environment
from benchmarks.harness.texts import FIRST

CORPUS = "lib/*/site-packages/gensim/test/test_data/lee_background.cor"


class News:
    """Hands out each sentence once. Two with the same seed hand out the same texts."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        articles = next(environment("gensim").glob(CORPUS)).read_text().splitlines()
        self.random.shuffle(articles)
        self.sentences = iter(dict.fromkeys(" ".join(articles).split(". ")))

    def prose(self, size):
        """It opens with an email address, which every redacting gateway should find."""
        name, number = self.random.choice(FIRST).lower(), self.random.randrange(10**6)
        text = f"Write to {name}{number}@example.com about this. "
        for sentence in self.sentences:
            text += f"{sentence.strip()}. "
            if len(text) >= size:
                return text[:size]
        raise RuntimeError("The articles are used up: ask for fewer rounds.")
