"""Swaps ordinary words for rarer ones of their language, so that rarity alone makes no name."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from training.examples import PLAIN, Example

# Not the first word of a sentence, whose capital says nothing.
_WORD = re.compile(r"(?<=[\w,] )[^\W\d_]{5,}\b")
_SHARE = 0.25


def _kind(word: str) -> tuple[bool, str]:
    """Words with the same ending mostly fit the same places."""
    return word.istitle(), word[-2:]


class RareWords:
    def __init__(self, texts: Iterable[Example], language: str, rng: random.Random) -> None:
        self._rng = rng
        self._compounds = language in ("de", "nl")
        plain = (text for example in texts for text, label in example if label == PLAIN)
        found = {word for text in plain for word in _WORD.findall(text)}
        # Only German capitalises ordinary words.
        words = [word for word in found if word.islower() or (language == "de" and word.istitle())]
        self._words = sorted(words)
        self._by_kind = defaultdict(list)
        for word in self._words:
            self._by_kind[_kind(word)].append(word)

    def swap(self, example: Example) -> Example:
        return [
            (_WORD.sub(self._other, text) if label == PLAIN else text, label)
            for text, label in example
        ]

    def _other(self, match: re.Match[str]) -> str:
        alike = self._by_kind.get(_kind(match[0]))
        if not alike or self._rng.random() > _SHARE * (1 + match[0].istitle()):
            return match[0]
        word = self._rng.choice(alike)
        if self._compounds and self._rng.random() < 0.35:
            compound = (self._rng.choice(self._words)[:7] + word).lower()
            return compound.title() if word.istitle() else compound
        return word
