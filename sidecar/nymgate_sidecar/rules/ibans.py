"""IBANs, compact or in groups, in either case."""

import re
from collections.abc import Iterator

from presidio_analyzer.predefined_recognizers.generic.iban_patterns import regex_per_country
from stdnum import iban

from nymgate_sidecar.rules.labels import label_before
from nymgate_sidecar.spans import Span

# Anchored on the check digits, which are quicker to search for than the letters before them.
_CHECK_DIGITS = re.compile(
    r"\d(?<=(?<![A-Za-z0-9])[A-Za-z]{2}\d)\d(?=((?:[ .-]?[A-Za-z0-9]){11,30}))", re.ASCII
)
_GROUP = re.compile(r"[A-Za-z0-9]+")
_SHORTEST = 15


def find(text: str) -> Iterator[Span]:
    for match in _CHECK_DIGITS.finditer(text):
        start = match.start() - 2
        if text[start : match.start()].upper() in regex_per_country and (
            end := _end(text, start, match.end(1))
        ):
            yield Span(start, end, "IBAN")


def _end(text: str, start: int, limit: int) -> int | None:
    """Where the number stops and the next word begins."""
    groups = list(_GROUP.finditer(text, start, limit + 1))
    compact = ""
    for group in groups:
        compact += group[0].upper()
        # Presidio's own check refuses valid Portuguese numbers, among others.
        if len(compact) >= _SHORTEST and iban.is_valid(compact, check_country=False):
            return group.end()
    if label_before(text, start) == "IBAN":
        # Mistyped, which hides little.
        return max(group.end() for group in groups if not group[0].isalpha())
    return None
