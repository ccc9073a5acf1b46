"""Findings for many texts at once: from the cache, from our own answers, else from the detector."""

from collections.abc import Collection, Hashable, Sequence
from enum import IntEnum
from typing import Protocol

from nymgate_middleware.metrics import Metrics
from nymgate_middleware.offload import offload
from nymgate_middleware.redaction.bundle import Bundle
from nymgate_middleware.redaction.finding import Finding, merged
from nymgate_middleware.redaction.history import History, Memo
from nymgate_middleware.redaction.jsontext import Lexer, unescaped
from nymgate_middleware.redaction.layout import Layout
from nymgate_middleware.redaction.policy import Policy
from nymgate_middleware.redaction.span_cache import SpanCache

# Few enough that other requests do not wait long.
_RECALLED_AT_ONCE = 500


class Detector(Protocol):
    @property
    def version(self) -> str:
        """Changes whenever the same text could give other findings."""

    async def detect(
        self, texts: Sequence[str], categories: Collection[str], tenant: str
    ) -> list[list[Finding]]:
        """One list per text. Raises `redaction_unavailable` rather than answer in part."""


class Origin(IntEnum):
    CALLER = 0
    # What a client says the model wrote, which may be an answer that we relayed.
    MODEL = 1
    # The same for a tool call's arguments. Clients parse and rewrite those, so each string in
    # them is remembered on its own.
    MODEL_DATA = 2


# A text, who wrote it and, for the model's, an anchor: a checksum of what it answered. The same
# words may be the answer to two turns, with a pseudonym spelled differently in each.
Subject = tuple[str, Origin, int]
Findings = Sequence[Finding]


class Scanner:
    """Scans for one tenant under one policy."""

    def __init__(
        self,
        tenant: str,
        policy: Policy,
        history: History,
        detector: Detector,
        cache: SpanCache,
        metrics: Metrics,
    ) -> None:
        self._tenant = tenant
        self._policy = policy
        self._history = history
        self._detector = detector
        self._cache = cache
        self._hits = metrics.span_cache.labels("hit")
        self._misses = metrics.span_cache.labels("miss")

    async def scan(self, subjects: Collection[Subject]) -> dict[Subject, Findings]:
        version = self._detector.version
        results: dict[Subject, Findings] = {}
        missing: dict[Subject, Hashable] = {}

        def look_up() -> None:
            for subject in subjects:
                text, origin, anchor = subject
                key = self._key(self._history.digest(text), version, origin, anchor)
                if (cached := self._cache.get(key)) is None:
                    missing[subject] = key
                else:
                    results[subject] = cached

        def keep() -> None:
            for subject, key in missing.items():
                self._cache.put(key, results[subject])

        await offload(size_of(subjects), look_up)
        self._hits.inc(len(results))
        if missing:
            self._misses.inc(len(missing))
            results |= await self._find(missing)
            # If the detector changed meanwhile, either version may have given these.
            if version == self._detector.version:
                await offload(size_of(missing), keep)
        return results

    def remember(self, text: str, places: Findings, anchor: int) -> None:
        """Note that we sent `text` as an answer, with values restored at `places`."""
        digest, policy = self._history.digest(text), self._policy.fingerprint
        self._history.remember_answer(digest, anchor, Memo(places, policy))
        self._cache.forget(self._key(digest, self._detector.version, Origin.MODEL, anchor))

    def _key(self, digest: bytes, version: str, origin: Origin, anchor: int) -> Hashable:
        """The digest is under the tenant's key."""
        return digest, self._policy.fingerprint, version, origin, anchor

    async def _memos(self, units: dict[Subject, list[str]]) -> dict[tuple[str, int], Memo]:
        wanted = [(unit, anchor) for (_, _, anchor), parts in units.items() for unit in parts]
        memos: dict[tuple[str, int], Memo] = {}
        for at in range(0, len(wanted), _RECALLED_AT_ONCE):
            memos |= await self._history.answers(wanted[at : at + _RECALLED_AT_ONCE])
        return memos

    async def _find(self, subjects: Collection[Subject]) -> dict[Subject, Findings]:
        policy, size = self._policy, size_of(subjects)
        answers = [subject for subject in subjects if subject[1] is not Origin.CALLER]
        units = await offload(size, lambda: {s: remembered_units(s[0], s[1]) for s in answers})
        memos = await self._memos(units)
        results: dict[Subject, Findings] = {}
        layouts: dict[Subject, Layout] = {}

        def lay_out() -> dict[Subject, Bundle]:
            for subject in subjects:
                text, _, anchor = subject
                parts = units.get(subject, ())
                ours = {unit: memos[unit, anchor] for unit in parts if (unit, anchor) in memos}
                known = {u: m.places for u, m in ours.items() if m.policy == policy.fingerprint}
                if text in known:
                    results[subject] = known[text]
                    continue
                layouts[subject] = Layout(text, known)
                # Under another policy the places still hold, and the rest is scanned again.
                results[subject] = _places(text, ours) if len(ours) > len(known) else ()
            return {subject: Bundle(layout.pieces) for subject, layout in layouts.items()}

        bundles = await offload(size, lay_out)
        detected: dict[str, Findings] = {}
        if bundles and policy.categories:
            texts = list(dict.fromkeys(text for each in bundles.values() for text in each.texts))
            found = await self._detector.detect(texts, policy.categories, self._tenant)
            detected.update(zip(texts, found, strict=True))

        def place() -> None:
            for subject, layout in layouts.items():
                by_piece = bundles[subject].by_piece(detected)
                placed = layout.place(map(policy.refine, layout.pieces, by_piece))
                results[subject] = merged([*results[subject], *placed], policy.strictness)

        await offload(size, place)
        return results


def size_of(subjects: Collection[Subject]) -> int:
    return sum(len(text) for text, _, _ in subjects)


def remembered_units(text: str, origin: Origin) -> list[str]:
    """The parts of an answer's text that are remembered, each on its own."""
    strings = list(Lexer().feed(text)) if origin is Origin.MODEL_DATA else []
    return [unescaped(text[start:end]) for start, end in strings if start < end] or [text]


def _places(text: str, memos: dict[str, Memo]) -> Findings:
    if text in memos:
        return memos[text].places
    layout = Layout(text, {unit: memo.places for unit, memo in memos.items()})
    return layout.place([] for _ in layout.pieces)
