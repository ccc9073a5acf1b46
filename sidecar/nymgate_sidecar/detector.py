"""Text in, spans out."""

import hashlib
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from nymgate_sidecar import rules
from nymgate_sidecar.extras import Extra, PresidioRecognizers, SpacyPipeline, fingerprint_files
from nymgate_sidecar.normalise import Normalised
from nymgate_sidecar.pieces import cut
from nymgate_sidecar.pipeline import Pipeline, Tagger, is_pseudonym
from nymgate_sidecar.spans import Span, merge

_LIBRARIES_WITH_RULES = ("presidio-analyzer", "phonenumbers", "python-stdnum")


class Detector:
    """Safe to share between threads. A text's spans never depend on any other text."""

    def __init__(self, spacy_pipelines: Sequence[str] = (), recognizers: Sequence[str] = ()):
        extras: list[Extra] = [
            *map(SpacyPipeline, spacy_pipelines),
            *map(PresidioRecognizers, recognizers),
        ]
        tagger = Tagger()
        self._pipeline = Pipeline(tagger, extras)
        parts = [
            tagger.version,
            fingerprint_files(sorted(Path(__file__).parent.rglob("*.py"))),
            *map(metadata.version, _LIBRARIES_WITH_RULES),
            *(extra.fingerprint for extra in extras),
        ]
        self.version = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]

    def detect(self, texts: Iterable[str], categories: Iterable[str]) -> list[list[Span]]:
        """For each text, its spans: sorted, and not overlapping."""
        wanted = frozenset(categories)
        return [
            merge(
                span for piece in cut(text) for span in piece.place(self.scan(piece.window, wanted))
            )
            for text in texts
        ]

    def scan(self, window: str, categories: frozenset[str]) -> list[Span]:
        """The spans of one piece's window."""
        normalised = Normalised(window)
        spans = [*map(normalised.original_span, self._pipeline(normalised.text, categories))]
        if normalised.text != window:
            # In a password, what looks like an escape may be meant as it stands.
            spans += rules.find(window, categories & {"SECRET"})
        return merge(s for s in spans if not is_pseudonym(window[s.start : s.end], categories))
