"""Detection inside the command's own process, under the same policy as the gateway's."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, NoReturn

import msgspec
import typer

if TYPE_CHECKING:
    from nymgate_sidecar.detector import Detector
    from nymgate_sidecar.spans import Detect


class Profile(StrEnum):
    STANDARD = "standard"
    STRICT = "strict"


ProfileOption = Annotated[
    Profile | None, typer.Option(help="In place of the configured profile and categories.")
]


class Detection(NamedTuple):
    detect: "Detect"
    categories: frozenset[str]


def fail(message: str) -> NoReturn:
    sys.exit(f"nymgate: {message}")


def load_detector(spacy_pipelines: Sequence[str], recognizers: Sequence[str]) -> "Detector":
    from nymgate_sidecar.detector import Detector
    from nymgate_sidecar.extras import BadExtra

    try:
        return Detector(spacy_pipelines, recognizers)
    except BadExtra as error:
        fail(str(error))


def load_detection(config: Path | None, profile: Profile | None) -> Detection:
    from nymgate.config.load import load_settings
    from nymgate.config.policy import load_policy
    from nymgate_middleware.redaction.encoded import without_files
    from nymgate_middleware.redaction.finding import Finding
    from nymgate_middleware.redaction.sweep import Source, Sweep
    from nymgate_sidecar.spans import Span

    settings = load_settings(config).redaction
    if profile:
        settings = msgspec.structs.replace(settings, profile=profile.value, categories=None)
    policy = load_policy(settings)
    if not policy.active:
        fail("redaction is off in the configuration, so nothing would be found: pass --profile.")
    detector = load_detector(settings.spacy_pipelines, settings.recognizers)

    def amended(text: str, spans: list[Span]) -> list[Span]:
        """With the operator's lists and patterns, and each value wherever else it stands."""
        findings = policy.refine(text, (Finding(*span) for span in spans))
        values = {text[f.start : f.end]: Source(f.category, 0) for f in findings if f.distinctive}
        swept = Sweep(values, policy).extend(text, findings, 0) if values else findings
        return [Span(found.start, found.end, found.category) for found in swept]

    def detect(texts: list[str]) -> list[list[Span]]:
        detected = detector.detect(map(without_files, texts), policy.categories)
        return list(map(amended, texts, detected))

    own_categories = {*settings.deny, *settings.deny_files, *settings.patterns}
    return Detection(detect, policy.categories | own_categories)
