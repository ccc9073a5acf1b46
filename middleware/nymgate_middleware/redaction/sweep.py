"""Found once, masked throughout: looks for a request's values in all of its texts."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nymgate_middleware.redaction.finding import Finding, merged
from nymgate_middleware.redaction.jsontext import escaped
from nymgate_middleware.redaction.layout import Layout
from nymgate_middleware.redaction.policy import Policy
from nymgate_middleware.redaction.terms import Terms


class Source(NamedTuple):
    category: str
    # A value reaches no text from before this many signed blocks, which must go out unchanged.
    epoch: int


class Sweep:
    def __init__(self, values: dict[str, Source], policy: Policy) -> None:
        spellings = {
            s: source for value, source in reversed(values.items()) for s in _spellings(value)
        }
        ordered = sorted(spellings.items(), key=lambda pair: pair[1].epoch)
        self._sources = [source for _, source in ordered]
        self._terms = Terms(spelling for spelling, _ in ordered)
        self._policy = policy

    def extend(self, text: str, findings: Sequence[Finding], epoch: int) -> Sequence[Finding]:
        """`findings`, plus the other places in `text` where a value stands."""
        hits = self._terms.find(text, in_json=True)
        if not hits or all(
            self._sources[at].epoch > epoch or _within(findings, start, end)
            for at, start, end in hits
        ):
            return findings
        layout = Layout(text)
        swept = layout.place(self._find(piece, epoch) for piece in layout.pieces)
        return merged([*findings, *swept], self._policy.strictness)

    def _find(self, text: str, epoch: int) -> list[Finding]:
        found = [
            Finding(start, end, source.category)
            for place, start, end in self._terms.find(text)
            if (source := self._sources[place]).epoch <= epoch
        ]
        return self._policy.permitted(text, found)


def _within(findings: Sequence[Finding], start: int, end: int) -> bool:
    before = bisect_left(findings, (start + 1,))
    return before > 0 and findings[before - 1].end >= end


def _spellings(value: str) -> Iterable[str]:
    """The value, and how it looks inside JSON."""
    in_ascii = json.dumps(value)[1:-1]
    if in_ascii == value:
        return (value,)
    return value, in_ascii, escaped(in_ascii), escaped(value), escaped(value, 2)
