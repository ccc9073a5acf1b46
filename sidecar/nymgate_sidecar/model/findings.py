"""Turns the probabilities of words into whole values."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nymgate_sidecar.model import FOLDER
from nymgate_sidecar.model.encoder import Encoded, Floats
from nymgate_sidecar.model.lexicon import is_distinctive, shipped_lexicon
from nymgate_sidecar.spans import Span


class Thresholds(NamedTuple):
    """Most are far below a half, as a miss costs more than a false alarm."""

    rare_word: float
    # Masking an ordinary word by mistake does more damage.
    ordinary_word: float
    # What the likeliest word of a value has to reach.
    value: float


THRESHOLDS = {
    "PERSON": Thresholds(0.04, 0.15, 0.04),
    "ADDRESS": Thresholds(0.1, 0.2, 0.5),
    "LOCATION": Thresholds(0.2, 0.3, 0.3),
    "ORGANIZATION": Thresholds(0.2, 0.3, 0.3),
}
# A value below this is masked only where it stands.
_LIKELY = 0.5
_PRODUCTS = frozenset((FOLDER / "products.txt").read_text(encoding="utf-8").lower().split())
# An agent's prompt names its model dozens of times, and in every place where a person might stand.
_ASSISTANT = re.compile(r"(?i)claude([ ._-]+(?:code|sonnet|opus|haiku|instant|desktop|ai|md))*")
# Chinese, Japanese and Thai have no spaces, so a whole clause arrives as one word.
_UNSPACED_CLAUSE = re.compile(r"[\u3040-\u9fff]{7,}|[\u0e00-\u0e7f]{20,}")
_GIVEN_NAME_LEVEL = 11
_NEVER = math.inf

# What may stand between two words of one value.
_WITHIN_NAME = re.compile(r" {0,2}|[-'’._]|\. | ['’-] ")
_PARTICLES = "de|del|della|der|den|da|das|dos|di|du|la|van|von|ter|bin|al|el"
_JOINTS = {
    "PERSON": re.compile(rf"{_WITHIN_NAME.pattern}|(?: (?i:{_PARTICLES})){{1,2}}[ -]"),
    # One short word that the model passed over, such as the state "IN", does not end an address.
    "ADDRESS": re.compile(r"[\s,.#/'’()°-]{0,12}(?:\w{1,2}[\s,.]{1,4})?"),
    "LOCATION": _WITHIN_NAME,
    "ORGANIZATION": re.compile(rf"{_WITHIN_NAME.pattern}| ?& ?"),
}
_POSSESSIVE = re.compile(r"(?<=['’])[sS]|(?<=['’] )[sS]")


class Finding(NamedTuple):
    start: int
    end: int
    category: str
    probability: float


def spans_of(
    text: str, encoded: Encoded, probabilities: Floats, labels: tuple[str, ...]
) -> Iterator[Span]:
    for start, end, category, probability in _join(
        text, _words(text, encoded, probabilities, labels)
    ):
        value = text[start:end]
        needed = max(THRESHOLDS[category].value, doubt := _doubt(value))
        if probability > needed:
            distinctive = probability >= _LIKELY > doubt and is_distinctive(value)
            yield Span(start, end, category, distinctive)


def _doubt(value: str) -> float:
    """The probability that a value must pass because it is more often something else."""
    if assistant := _ASSISTANT.fullmatch(value):
        return _NEVER if assistant[1] else 0.97
    if _UNSPACED_CLAUSE.fullmatch(value):
        return _NEVER
    if value.lower() in _PRODUCTS:
        is_given_name = shipped_lexicon().traits(value)["given_name"] >= _GIVEN_NAME_LEVEL
        return 0.3 if is_given_name else 0.7
    return 0.9 if len(value) == 1 or value.isdigit() else 0


def _words(
    text: str, encoded: Encoded, probabilities: Floats, labels: tuple[str, ...]
) -> Iterator[Finding]:
    totals = probabilities.sum(axis=1)
    lowest = min(THRESHOLDS[label].rare_word for label in labels)
    for word in ((totals >= lowest) & encoded.taggable).nonzero()[0].tolist():
        start, end = encoded.offsets[word]
        category = labels[probabilities[word].argmax()]
        limits = THRESHOLDS[category]
        needed = limits.rare_word if is_distinctive(text[start:end]) else limits.ordinary_word
        if totals[word] >= needed and not _POSSESSIVE.fullmatch(text, start, end):
            yield Finding(start, end, category, float(totals[word]))


def _join(text: str, words: Iterable[Finding]) -> list[Finding]:
    values: list[Finding] = []
    for word in words:
        if (
            values
            and values[-1].category == word.category
            and _JOINTS[word.category].fullmatch(text, values[-1].end, word.start)
        ):
            probability = max(word.probability, values[-1].probability)
            values[-1] = values[-1]._replace(end=word.end, probability=probability)
        else:
            values.append(word)
    return values
