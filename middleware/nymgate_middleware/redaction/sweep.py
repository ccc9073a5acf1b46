"""Found once, masked throughout: looks for a request's values in all of its texts."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from nymgate_middleware.redaction.finding import Finding, merged
from nymgate_middleware.redaction.jsontext import escaped, unescaped
from nymgate_middleware.redaction.layout import Layout
from nymgate_middleware.redaction.policy import Policy
from nymgate_middleware.redaction.terms import Terms
from nymgate_middleware.wire.walk import Slot

Scanned = tuple[Slot, str, Sequence[Finding]]

_REMEMBERED_FINDINGS = 20_000
# An outcome itself takes the memory of this many.
_OUTCOME_FINDINGS = 3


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


class Sweeper:
    """Sweeps requests. One that goes on from an earlier one has its old texts searched only for
    the values that are new.
    """

    def __init__(self) -> None:
        # By a hash of all of a request's texts and findings: the texts that the sweep added to.
        self._outcomes: LRUCache[int, dict[int, Sequence[Finding]]] = LRUCache(
            _REMEMBERED_FINDINGS,
            lambda outcome: _OUTCOME_FINDINGS + sum(map(len, outcome.values())),
        )
        # A large request is swept in a thread.
        self._lock = Lock()

    def sweep(
        self, scanned: list[Scanned], held: dict[str, Source], policy: Policy, tenant: bytes
    ) -> list[Scanned]:
        """`held` are the values of the earlier calls that the provider remembers."""
        if not held and not any(findings for _, _, findings in scanned):
            return scanned
        # Python keys its hash of a string at random, so nobody can aim for a collision.
        items = ((text, slot.epoch, *findings) for slot, text, findings in scanned)
        seed = hash((tenant, policy.fingerprint, *held.items()))
        prefixes = list(accumulate(items, lambda before, item: hash((before, item)), initial=seed))
        with self._lock:
            old = next((n for n in range(len(scanned), 0, -1) if prefixes[n] in self._outcomes), 0)
            outcome = dict(self._outcomes[prefixes[old]]) if old else {}

        if old < len(scanned):
            values = dict(held)
            _gather(scanned[:old], values)
            searched = len(values)
            _gather(scanned[old:], values)
            fresh = dict(islice(values.items(), searched, None))
            _extend(scanned, range(old), fresh, policy, outcome)
            _extend(scanned, range(old, len(scanned)), values, policy, outcome)
            with self._lock:
                if self._outcomes.getsizeof(outcome) <= _REMEMBERED_FINDINGS:
                    self._outcomes[prefixes[-1]] = outcome
        swept = list(scanned)
        for index, findings in outcome.items():
            swept[index] = (scanned[index][0], scanned[index][1], findings)
        return swept


def _gather(scanned: Iterable[Scanned], values: dict[str, Source]) -> None:
    for slot, text, findings in scanned:
        for found in findings:
            if found.distinctive:
                value = unescaped(text[found.start : found.end], found.depth)
                if value not in values:
                    values[value] = Source(found.category, slot.epoch)


def _extend(
    scanned: list[Scanned],
    indexes: range,
    values: dict[str, Source],
    policy: Policy,
    outcome: dict[int, Sequence[Finding]],
) -> None:
    if not (values and indexes):
        return
    extend = Sweep(values, policy).extend
    earliest = min(source.epoch for source in values.values())
    for index in indexes:
        slot, text, findings = scanned[index]
        if slot.epoch >= earliest:
            before = outcome.get(index, findings)
            if (after := extend(text, before, slot.epoch)) is not before:
                outcome[index] = after


def _within(findings: Sequence[Finding], start: int, end: int) -> bool:
    before = bisect_left(findings, (start + 1,))
    return before > 0 and findings[before - 1].end >= end


def _spellings(value: str) -> Iterable[str]:
    """The value, and how it looks inside JSON."""
    in_ascii = json.dumps(value)[1:-1]
    if in_ascii == value:
        return (value,)
    return value, in_ascii, escaped(in_ascii), escaped(value), escaped(value, 2)
