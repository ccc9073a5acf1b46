"""Score a detector against labelled texts.

An identifier counts as found only when every letter and digit of it is covered, under whatever
category. Over-redaction is the share of unlabelled letters and digits that were covered.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from nymgate_sidecar.spans import Detect, Span

_ALIASES = {"SSN": "GOVID"}
_CASINGS: dict[str, Callable[[str], str]] = {"lower case": str.lower, "upper case": str.upper}
AS_WRITTEN = "as written"


class Label(msgspec.Struct):
    start: int
    end: int
    type: str

    @property
    def category(self) -> str:
        return _ALIASES.get(self.type.upper(), self.type.upper())


class Example(msgspec.Struct):
    text: str
    spans: list[Label]
    language: str = "unstated"
    # Where it was read, as FILE:LINE.
    origin: str = ""


class Miss(NamedTuple):
    origin: str
    category: str
    value: str


@dataclass
class Score:
    identifiers: int = 0
    found: int = 0
    unlabelled_characters: int = 0
    covered_characters: int = 0

    @property
    def recall(self) -> float | None:
        return self.found / self.identifiers if self.identifiers else None

    @property
    def over_redaction(self) -> float | None:
        if not self.unlabelled_characters:
            return None
        return self.covered_characters / self.unlabelled_characters

    def add(self, other: "Score") -> None:
        self.identifiers += other.identifiers
        self.found += other.found
        self.unlabelled_characters += other.unlabelled_characters
        self.covered_characters += other.covered_characters


@dataclass
class Report:
    """All of it is about the texts as written, but for the other rows of `casings`."""

    categories: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    casings: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    languages: dict[str, Score] = field(default_factory=lambda: defaultdict(Score))
    misses: list[Miss] = field(default_factory=list)
    unscored_labels: Counter[str] = field(default_factory=Counter)

    @property
    def total(self) -> Score:
        return self.casings[AS_WRITTEN]


def read_examples(path: Path) -> Iterator[Example]:
    """Read JSON Lines of {"text", "spans": [{"start", "end", "type"}], "language"}."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        origin = f"{path}:{number}"
        try:
            example = msgspec.json.decode(line, type=Example)
        except msgspec.DecodeError as error:
            raise ValueError(f"{origin} is not a labelled text: {error}") from None
        for label in example.spans:
            if not 0 <= label.start < label.end <= len(example.text):
                raise ValueError(
                    f"{origin} has a span from {label.start} to {label.end} in a text of "
                    f"{len(example.text)} characters: offsets count code points, from 0"
                )
        example.origin = origin
        yield example


def evaluate(
    examples: Iterable[Example], detect: Detect, categories: Set[str], *, recase: bool = True
) -> Report:
    """Labels outside `categories` count neither as identifiers nor as unlabelled text."""
    report = Report()
    for example in examples:
        report.unscored_labels.update(
            label.category for label in example.spans if label.category not in categories
        )
        texts = {AS_WRITTEN: example.text}
        if recase:
            texts |= {name: _recased(example.text, case) for name, case in _CASINGS.items()}
        for casing, spans in zip(texts, detect(list(texts.values())), strict=True):
            total, by_category, misses = _score(example, spans, categories)
            report.casings[casing].add(total)
            if casing == AS_WRITTEN:
                report.languages[example.language].add(total)
                report.misses += misses
                for category, score in by_category.items():
                    report.categories[category].add(score)
    for score in report.categories.values():
        score.unlabelled_characters = report.total.unlabelled_characters
    return report


def _recased(text: str, case: Callable[[str], str]) -> str:
    """Letters that would change length, such as ß, stay, so that the labels still fit."""
    return "".join(changed if len(changed := case(letter)) == 1 else letter for letter in text)


def _score(
    example: Example, spans: list[Span], categories: Set[str]
) -> tuple[Score, dict[str, Score], list[Miss]]:
    text = example.text

    def letters(start: int, end: int) -> set[int]:
        return {index for index in range(start, end) if text[index].isalnum()}

    covered = {index for span in spans for index in range(span.start, span.end)}
    unlabelled = letters(0, len(text))
    scores: dict[str, Score] = defaultdict(Score)
    misses = []
    for label in example.spans:
        value = letters(label.start, label.end)
        unlabelled -= value
        if value and label.category in categories:
            scores[label.category].identifiers += 1
            if value <= covered:
                scores[label.category].found += 1
            else:
                misses.append(Miss(example.origin, label.category, text[label.start : label.end]))
    for span in spans:
        scores[span.category].covered_characters += len(letters(span.start, span.end) & unlabelled)
    total = Score(unlabelled_characters=len(unlabelled))
    for score in scores.values():
        total.add(score)
    return total, scores, misses
