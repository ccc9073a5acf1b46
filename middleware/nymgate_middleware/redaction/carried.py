"""Values that an earlier call masked, and that travel with its text into a later one.

Away from its conversation a value may escape the detector, and a piece of one nearly always would.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.policy import USER, Policy
from nymgate_middleware.redaction.sweep import Source, Sweep
from nymgate_middleware.redaction.terms import Terms
from nymgate_middleware.redaction.vault import Vault


class Carried(NamedTuple):
    value: str
    category: str
    distinctive: bool


class Excerpt(NamedTuple):
    """A text, and the values in it that must be masked wherever it goes."""

    text: str
    carried: tuple[Carried, ...] = ()

    @classmethod
    def of(cls, text: str, values: Iterable[Carried]) -> "Excerpt":
        return cls(text, tuple(values)).parts([(0, len(text))])[0]

    def head(self, length: int) -> "Excerpt":
        return self if len(self.text) <= length else self.parts([(0, length)])[0]

    def parts(self, ranges: Iterable[tuple[int, int]]) -> list["Excerpt"]:
        """Where a range cuts through a value, it carries its piece of that value."""
        hits = Terms(known.value for known in self.carried).find(self.text, in_json=True)
        hits.sort(key=itemgetter(1))
        starts = [first for _, first, _ in hits]
        longest = max((last - first for _, first, last in hits), default=0)
        parts = []
        for start, end in ranges:
            carried = []
            near = hits[bisect_left(starts, start - longest) : bisect_left(starts, end)]
            for place, first, last in near:
                if last > start:
                    _, category, distinctive = self.carried[place]
                    whole = start <= first and last <= end
                    piece = self.text[max(first, start) : min(last, end)]
                    carried.append(Carried(piece, category, distinctive and whole))
            parts.append(Excerpt(self.text[start:end], tuple(dict.fromkeys(carried))))
        return parts


def values_of(vault: Vault | None) -> list[Carried]:
    entries = vault.by_suffix.values() if vault else ()
    return [Carried(e.value, e.category, e.distinctive) for e in entries if e.category != USER]


def with_carried(
    text: str, findings: Sequence[Finding], carried: Sequence[Carried], policy: Policy
) -> Sequence[Finding]:
    """`findings`, plus the places in `text` where a carried value stands."""
    if not carried:
        return findings
    sweep = Sweep({known.value: Source(known.category, 0) for known in carried}, policy)
    common = {known.value.casefold() for known in carried if not known.distinctive}
    return [
        found._replace(distinctive=False)
        if text[found.start : found.end].casefold() in common
        else found
        for found in sweep.extend(text, findings, 0)
    ]
