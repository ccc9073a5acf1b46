"""Finds people, addresses, places and organisations with the model that ships in `model/`."""

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from nymgate_sidecar.model import FOLDER, LABELS
from nymgate_sidecar.model.cascade import Cascade
from nymgate_sidecar.model.encoder import Encoder
from nymgate_sidecar.model.findings import spans_of
from nymgate_sidecar.model.lexicon import shipped_lexicon
from nymgate_sidecar.spans import Span

# Each pair of labels is decided by itself, so asking for places never changes who is found.
_PERSONAL, _PUBLIC = slice(1, 3), slice(3, 5)
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")
# Most of a request's strings are keys and enum values such as "max_tokens".
_SHORT_KEY = re.compile(r"[a-z]{1,20}(?:_[a-z]{1,20}){0,4}")


class Tagger:
    """Safe to share between threads. A call runs on its caller's thread alone."""

    def __init__(self) -> None:
        self._lexicon = shipped_lexicon()
        self._encoder = Encoder(FOLDER, self._lexicon)
        self._cascade = Cascade(FOLDER, self._encoder)
        self.version = _fingerprint([Path(__file__), *sorted(FOLDER.glob("*.*"))])

    def tag(
        self, text: str, categories: Collection[str], settled: Iterable[Span] = ()
    ) -> list[Span]:
        """The spans of `categories`, sorted and not overlapping. What is `settled` is context."""
        pairs = [p for p in (_PERSONAL, _PUBLIC) if any(c in categories for c in LABELS[p])]
        if not pairs or self._is_plainly_nameless(text):
            return []
        encoded = self._encoder.encode(text).without(settled)
        skimmed = self._cascade.skim(encoded)
        spans: list[Span] = []
        for pair in pairs:
            probabilities = self._cascade.probabilities(encoded, skimmed, pair)
            found = spans_of(text, encoded, probabilities, pair)
            spans += [span for span in found if span.category in categories]
            if pair is not pairs[-1]:
                encoded = encoded.without(spans)
        return sorted(spans)

    def _is_plainly_nameless(self, text: str) -> bool:
        if _SHORT_KEY.fullmatch(text):
            return all(map(self._lexicon.is_never_proper, text.split("_")))
        return not _TWO_LETTERS.search(text)


def _fingerprint(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
