"""Text in, spans out."""

import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from itertools import repeat
from pathlib import Path

from nymgate_sidecar import rules
from nymgate_sidecar.extras import Extra, PresidioRecognizers, SpacyPipeline, fingerprint_files
from nymgate_sidecar.normalise import Normalised
from nymgate_sidecar.pieces import cut
from nymgate_sidecar.pipeline import Pipeline, outside_pseudonyms
from nymgate_sidecar.scheduler import usable_cores
from nymgate_sidecar.spans import Span, merge
from nymgate_sidecar.tagger import Tagger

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
        self._threads = ThreadPoolExecutor(usable_cores())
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
        cuts = [list(cut(text)) for text in texts]
        windows = list(dict.fromkeys(piece.window for pieces in cuts for piece in pieces))
        spread = self._threads.map if len(windows) > 1 else map
        found = dict(zip(windows, spread(self.scan, windows, repeat(wanted)), strict=True))
        return [
            merge(span for piece in pieces for span in piece.place(found[piece.window]))
            for pieces in cuts
        ]

    def scan(self, window: str, categories: frozenset[str]) -> list[Span]:
        """The spans of one piece's window."""
        normalised = Normalised(window)
        spans = [*map(normalised.original_span, self._pipeline(normalised.text, categories))]
        if normalised.text != window:
            # In a password, what looks like an escape may be meant as it stands.
            spans += rules.find(window, categories & {"SECRET"})
        return merge(outside_pseudonyms(window, spans, categories))
