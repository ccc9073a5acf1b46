"""Scores a turn by the phrases of `cues.toml` that it holds."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from nymgate_middleware.routing.tasks.reading import Reading, words_of

_START = "^"
# The first words usually hold the verb: "Summarise this code review".
_OPENING = (2, 2, 1.3, 1.3, 1.3)
_IN_MATERIAL = 0.3


class _Cue(NamedTuple):
    """Speaks for a task, or marks one of the classes."""

    name: str
    weight: float
    phrase: str


class _Tree:
    """Phrases, word by word."""

    def __init__(self) -> None:
        self.cues: list[_Cue] = []
        self._words: dict[str, _Tree] = {}
        # By their first three letters.
        self._stems: dict[str, dict[str, _Tree]] = {}

    def add(self, phrase: str, cue: _Cue) -> None:
        node = self
        for written in phrase.split():
            for word in words_of(written) or [_START]:
                is_stem = written.endswith("*")
                children = node._stems.setdefault(word[:3], {}) if is_stem else node._words
                node = children.setdefault(word, _Tree())
        node.cues.append(cue)

    def find(self, words: list[str]) -> Iterator[tuple[int, _Cue]]:
        """Each phrase in `words`, with the position of its last word."""
        begun: list[_Tree] = []
        for position, word in enumerate(words):
            begun = [child for node in (self, *begun) for child in node._after(word)]
            for node in begun:
                for cue in node.cues:
                    yield position, cue

    def _after(self, word: str) -> list["_Tree"]:
        children = [self._words[word]] if word in self._words else []
        if stems := self._stems.get(word[:3]):
            children += [child for stem, child in stems.items() if word.startswith(stem)]
        return children


class Cues:
    def __init__(self, source: dict[str, Any]) -> None:
        self._tree = _Tree()
        # Each counts when all the classes that it names are in the turn.
        self._joint: list[_Cue] = []
        classes = {name: _listed(members) for name, members in source["classes"].items()}
        for name, members in classes.items():
            for member in members:
                self._tree.add(member, _Cue(name, 0, name))
        for task, by_weight in source["tasks"].items():
            for weight, phrases in by_weight.items():
                for phrase in _listed(phrases):
                    self._add(_Cue(task, float(weight), phrase), classes)

    def scores(self, turn: Reading) -> dict[str, float]:
        found = {cue: _IN_MATERIAL for _, cue in self._tree.find(turn.material)}
        found |= {cue: 1 for _, cue in self._tree.find([_START, *turn.closing])}
        for position, cue in self._tree.find([_START, *turn.opening]):
            strength = _OPENING[position] if position < len(_OPENING) else 1
            found[cue] = max(found.get(cue, 0), strength)
        classes = {cue.name for cue, strength in found.items() if strength >= 1} | turn.shapes
        found |= {cue: 1 for cue in self._joint if classes.issuperset(cue.phrase.split())}

        scores: dict[str, float] = defaultdict(float)
        for cue, strength in found.items():
            scores[cue.name] += cue.weight * strength
        return scores

    def _add(self, cue: _Cue, classes: dict[str, list[str]]) -> None:
        if cue.phrase.isupper():
            self._joint.append(cue)
            return
        for words in product(*(classes.get(word, [word]) for word in cue.phrase.split())):
            self._tree.add(" ".join(words), cue)


def _listed(phrases: str) -> list[str]:
    return [phrase.strip() for phrase in phrases.split(",")]
