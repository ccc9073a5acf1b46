"""Turns the probabilities of words into whole values."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nymgate_sidecar.model import LABELS
from nymgate_sidecar.model.doubts import doubt_about
from nymgate_sidecar.model.encoder import Encoded, Floats
from nymgate_sidecar.model.lexicon import is_distinctive, shipped_lexicon
from nymgate_sidecar.spans import Span


class Thresholds(NamedTuple):
    """Most are far below a half, as a miss costs more than a false alarm."""

    rare_word: float
    # Masking an everyday word by mistake does more damage.
    everyday_word: float
    # What the likeliest word of a value has to reach.
    value: float


THRESHOLDS = {
    "PERSON": Thresholds(0.012, 0.05, 0.025),
    "ADDRESS": Thresholds(0.05, 0.2, 0.5),
    "LOCATION": Thresholds(0.2, 0.3, 0.3),
    "ORGANIZATION": Thresholds(0.2, 0.3, 0.3),
}
_PERSON = LABELS.index("PERSON")
# A value below this is masked only where it stands.
_LIKELY = 0.5
_DOUBTFUL = 0.08
# A word that is this many times likelier a place or a company is no person, and the reverse.
_RIVAL_ODDS = 12

# What may stand between two words of one value.
_WITHIN_NAME = re.compile(r" {0,2}|[-'’._]|(?:(?<=\b\w)|(?<=\b\w\w))\. | ['’] ?")
_PARTICLES = "de|del|della|der|den|da|das|dos|di|du|la|van|von|ter|bin|al|el"
_JOINTS = {
    "PERSON": re.compile(rf"{_WITHIN_NAME.pattern}|(?: (?i:{_PARTICLES})){{1,2}}[ -]"),
    # One short word that the model passed over, such as the state "IN", does not end an address.
    "ADDRESS": re.compile(r"[\s,.#/'’()°-]{0,12}(?:\w{1,2}[\s,.]{1,4})?"),
    "LOCATION": _WITHIN_NAME,
    "ORGANIZATION": re.compile(rf"{_WITHIN_NAME.pattern}| ?& ?"),
}
_EVERYDAY_LEVEL = 10
# In Greek and Cyrillic the model goes by capitals, and a sentence's first one says nothing.
_OPENS_SENTENCE = re.compile(r"(?m)(?:^|(?<=[.!?] ))[\u0370-\u052f]+(?=,? |[.!?])")
_OPENING_WORD = 0.3
_POSSESSIVE = re.compile(r"(?<=['’])[sS]|(?<=['’] )[sS]")


class Finding(NamedTuple):
    start: int
    end: int
    category: str
    probability: float
    # Even an ordinary word needs little evidence there, or half of a name would be left.
    beside_name: bool


def spans_of(text: str, encoded: Encoded, probabilities: Floats, pair: slice) -> Iterator[Span]:
    """The values whose label is one of the `pair` of columns of `probabilities`."""
    words = _words(text, encoded, probabilities, pair)
    for start, end, category, probability, beside_name in _join(text, words):
        doubt = doubt_about(text, start, end, category)
        if beside_name and doubt < _LIKELY:
            doubt = 0
        if probability > max(THRESHOLDS[category].value, doubt):
            distinctive = probability >= _LIKELY > doubt and is_distinctive(text[start:end])
            yield Span(start, end, category, distinctive)


def _words(text: str, encoded: Encoded, probabilities: Floats, pair: slice) -> Iterator[Finding]:
    labels, totals = LABELS[pair], probabilities[:, pair].sum(axis=1)
    rivals = probabilities[:, 1:].sum(axis=1) - totals
    lowest = min(THRESHOLDS[label].rare_word for label in labels)
    candidates = (totals >= lowest) & (totals * _RIVAL_ODDS >= rivals) & encoded.taggable
    is_name = probabilities[:, _PERSON] >= _LIKELY
    for word in candidates.nonzero()[0].tolist():
        start, end = encoded.offsets[word]
        category = labels[probabilities[word, pair].argmax()]
        limits = THRESHOLDS[category]
        neighbours = (other for other in (word - 1, word + 1) if 0 <= other < len(is_name))
        beside_name = category == "PERSON" and any(is_name[other] for other in neighbours)
        is_dear = not beside_name and _is_everyday(text[start:end])
        needed = limits.everyday_word if is_dear else limits.rare_word
        if _OPENS_SENTENCE.match(text, start):
            needed = _OPENING_WORD
        if totals[word] >= needed and not _POSSESSIVE.fullmatch(text, start, end):
            yield Finding(start, end, category, float(totals[word]), beside_name)


def _is_everyday(word: str) -> bool:
    return len(word) == 1 or shipped_lexicon().is_plain(word, _EVERYDAY_LEVEL)


def _continues(text: str, value: Finding, word: Finding) -> bool:
    weaker, stronger = sorted((value.probability, word.probability))
    # A doubtful neighbour is masked apart, so a sure name keeps the pseudonym it has elsewhere.
    if word.category == "PERSON" and weaker < _DOUBTFUL and stronger >= _LIKELY:
        return False
    joint = _JOINTS[word.category].fullmatch(text, value.end, word.start)
    return value.category == word.category and joint is not None


def _join(text: str, words: Iterable[Finding]) -> list[Finding]:
    values: list[Finding] = []
    for word in words:
        if values and _continues(text, values[-1], word):
            probability = max(word.probability, values[-1].probability)
            values[-1] = values[-1]._replace(end=word.end, probability=probability)
        else:
            values.append(word)
    return values
