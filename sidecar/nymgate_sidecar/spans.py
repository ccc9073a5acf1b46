"""What the detector reports."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

# Most specific first. Categories of extra recognisers rank between the rules and the tagger.
RULE_CATEGORIES = ("SECRET", "EMAIL", "IBAN", "CARD", "GOVID", "IP", "BIRTHDATE", "PHONE", "AMOUNT")
TAGGER_CATEGORIES = ("ADDRESS", "PERSON", "ORGANIZATION", "LOCATION")
_RANK = {name: rank for rank, name in enumerate((*RULE_CATEGORIES, "", *TAGGER_CATEGORIES))}


class Span(NamedTuple):
    """One finding. Offsets are code points, and `end` is exclusive."""

    start: int
    end: int
    category: str
    # False for very short values and ordinary words ("Will", the password "test"), which would
    # damage a text if they were masked wherever else they stand.
    distinctive: bool = True


# From texts to the spans of each: sorted, and not overlapping.
Detect = Callable[[list[str]], list[list[Span]]]


def merge(spans: Iterable[Span]) -> list[Span]:
    """Sort spans and join those that overlap, under the most specific of their categories."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            last = merged[-1]
            merged[-1] = Span(
                last.start,
                max(last.end, span.end),
                min(last.category, span.category, key=lambda name: _RANK.get(name, _RANK[""])),
                last.distinctive or span.distinctive,
            )
        else:
            merged.append(span)
    return merged
