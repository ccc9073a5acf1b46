"""Put <CATEGORY> in place of each finding."""

from collections.abc import Iterable

from presidio_anonymizer import AnonymizerEngine
from presidio_anonymizer.entities import RecognizerResult

from nymgate_sidecar.spans import Span

_ENGINE = AnonymizerEngine()  # type: ignore[no-untyped-call]


def replace(text: str, spans: Iterable[Span]) -> str:
    parts: list[str] = []
    position = 0
    # One at a time: given many, the engine compares every pair, and joins neighbours.
    for start, end, category, _ in spans:
        finding = RecognizerResult(category, 0, end - start, score=1.0)
        parts += (text[position:start], _ENGINE.anonymize(text[start:end], [finding]).text)
        position = end
    return "".join(parts) + text[position:]
