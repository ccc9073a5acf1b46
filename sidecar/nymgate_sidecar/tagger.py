"""Finds people, addresses, places and organisations with the model that ships in `model/`."""

import hashlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from nymgate_sidecar.model import FOLDER, LABELS
from nymgate_sidecar.model.cascade import Cascade
from nymgate_sidecar.model.encoder import SHAPE, Encoded, Encoder, Floats
from nymgate_sidecar.model.lexicon import is_distinctive, shipped_lexicon
from nymgate_sidecar.model.words import Shape
from nymgate_sidecar.spans import Span

__all__ = ["CATEGORIES", "Tagger", "is_distinctive"]

CATEGORIES = LABELS[1:]
# Each pair is decided by itself, so asking for places never changes which people are found.
_PERSONAL, _PUBLIC = slice(1, 3), slice(3, 5)
# Far below a half, as a miss costs more than a false alarm.
THRESHOLDS = {"PERSON": 0.1, "ADDRESS": 0.2, "LOCATION": 0.3, "ORGANIZATION": 0.3}
# A doubtful finding is masked where it stands, and not in every other place too.
_DISTINCTIVE_FROM = 0.5
# What may stand between two words of one value.
_WITHIN_NAME = re.compile(r"[ \xa0]{0,2}|[-'’._]|\. ?| ['’-] ")
_JOINTS = {
    "PERSON": _WITHIN_NAME,
    "ADDRESS": re.compile(r"(?:[\s,.#/'’()°º-]|\\+[nr]){0,12}"),
    "LOCATION": _WITHIN_NAME,
    "ORGANIZATION": re.compile(rf"{_WITHIN_NAME.pattern}| ?& ?"),
}
_LETTER = re.compile(r"[^\W\d_]")
_POSSESSIVE = re.compile(r"(?<=['’])[sS]|(?<=['’] )[sS]")


class Tagger:
    """Safe to share between threads. A call runs on its caller's thread alone."""

    def __init__(self) -> None:
        self._encoder = Encoder(FOLDER, shipped_lexicon())
        self._cascade = Cascade(FOLDER, self._encoder)
        self.version = _fingerprint([Path(__file__), *sorted(FOLDER.glob("*.*"))])

    def tag(self, text: str, categories: Collection[str]) -> list[Span]:
        pairs = [p for p in (_PERSONAL, _PUBLIC) if any(c in categories for c in LABELS[p])]
        if not pairs or not _LETTER.search(text):
            return []
        encoded = self._encoder.encode(text)
        skimmed = self._cascade.skim(encoded)
        free = np.ones(len(encoded.offsets), bool)
        spans = []
        for pair in pairs:
            probabilities = self._cascade.probabilities(encoded, skimmed, pair)
            words = [w for w in _words(text, encoded, probabilities, LABELS[pair]) if free[w[0]]]
            for word, category, _ in words:
                free[word] = category not in categories
            spans += [span for span in _join(text, encoded, words) if span.category in categories]
        return sorted(spans)


def _fingerprint(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _words(
    text: str, encoded: Encoded, probabilities: Floats, labels: tuple[str, ...]
) -> Iterator[tuple[int, str, float]]:
    """The words that pass a threshold: each one's number, category and probability."""
    totals = probabilities.sum(axis=1)
    for word in (totals >= min(THRESHOLDS.values())).nonzero()[0].tolist():
        category = labels[probabilities[word].argmax()]
        shape = encoded.rows[encoded.starts[word], SHAPE]
        last_shape = Shape.LETTERS_AND_DIGITS if category == "PERSON" else Shape.NUMBER
        if (
            totals[word] >= THRESHOLDS[category]
            and shape <= last_shape
            and not _POSSESSIVE.fullmatch(text, *encoded.offsets[word])
        ):
            yield word, category, float(totals[word])


def _join(text: str, encoded: Encoded, words: list[tuple[int, str, float]]) -> Iterator[Span]:
    values: list[tuple[int, int, str, float]] = []
    for word, category, probability in words:
        start, end = encoded.offsets[word]
        if (
            values
            and values[-1][2] == category
            and _JOINTS[category].fullmatch(text, values[-1][1], start)
        ):
            start, _, _, earlier = values.pop()
            probability = max(probability, earlier)
        values.append((start, end, category, probability))
    for start, end, category, probability in values:
        sure = probability >= _DISTINCTIVE_FROM
        yield Span(start, end, category, sure and is_distinctive(text[start:end]))
