"""Runs of digits, which may hold card and phone numbers."""

import re
from collections.abc import Iterator

from nymgate_sidecar.rules import cards, phones
from nymgate_sidecar.spans import Span

_RUN = re.compile(r"[0-9](?:(?:[ ./-]| ?[-/] | ?\(|\)[ .-]?|  )?[0-9]){6,}+")
# As a data frame writes a column of whole numbers that has gaps.
_AS_FLOAT = re.compile(r"\d+\.0")


def find(text: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        start, end = run.span()
        if _AS_FLOAT.fullmatch(run[0]):
            end -= 2
        for card in cards.find(text, start, end):
            yield card
            start = card.end
        yield from phones.find(text, start, end)
