"""Replaces the findings in a request's texts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.folding import CASELESS
from nymgate_middleware.redaction.jsontext import escaped, is_quoted, unescaped
from nymgate_middleware.redaction.offsets import Edit, shift_annotations
from nymgate_middleware.redaction.policy import USER, Policy
from nymgate_middleware.redaction.schemas import Relaxer, drop_masked_bounds, fitted, may_constrain
from nymgate_middleware.redaction.sweep import Scanned
from nymgate_middleware.redaction.vault import Entry, Vault
from nymgate_middleware.wire.walk import SchemaSlot

_WORD = re.compile(r"\w+(?:[.@'+/:]\w+)*")


class Masking:
    def __init__(self, policy: Policy, vault: Vault) -> None:
        self.policy = policy
        self.vault = vault
        self.counts: Counter[str] = Counter()
        # Embedding input is never restored. Its pseudonyms go word by word and ignore case, so
        # that a query for "varga" still meets a text about "Ilse Varga".
        self.by_word = False
        # How many values the vault held at the first signed block.
        self._settled: int | None = None

    def write(self, scanned: Sequence[Scanned]) -> None:
        for slot, text, findings in scanned:
            if slot.epoch and self._settled is None:
                self._settled = len(self.vault.by_suffix)
            if not findings:
                continue
            if type(slot) is SchemaSlot:
                findings = fitted(text, findings, self.policy)
            self.vault.quoted |= is_quoted(text)
            parts: list[str] = []
            edits: list[Edit] = []
            done = length = 0
            for found in findings:
                new = self._replacement(text[found.start : found.end], found)
                if found.number and slot.is_data:
                    new = escaped(f'"{new}"', found.depth)
                parts += text[done : found.start], new
                if slot.annotated:
                    length += found.start - done + len(new)
                    edits.append(Edit(found.start, found.end, length - len(new), length))
                done = found.end
            slot.write("".join([*parts, text[done:]]))
            if type(slot) is SchemaSlot and any(found.number for found in findings):
                drop_masked_bounds(slot.holder[slot.key])
            if edits:
                shift_annotations(slot.holder.get("annotations"), edits)
        self._relax_schemas(scanned)

    def _relax_schemas(self, scanned: Iterable[Scanned]) -> None:
        slots = [s for s, text, _ in scanned if type(s) is SchemaSlot and may_constrain(text)]
        # Schemas precede every signed block, so a value found after one must not change them.
        if slots and (entries := list(self.vault.by_suffix.values())[: self._settled]):
            Relaxer(entries).relax([slot.holder[slot.key] for slot in slots])

    def hash_users(self, users: Iterable[tuple[Any, Any]], *, restorable: bool) -> None:
        for holder, key in users:
            entry = Entry(holder[key], USER, self.vault.suffix(holder[key], "user"), False)
            holder[key] = entry.pseudonym
            if restorable:
                self.vault.hold(entry)

    def _replacement(self, raw: str, found: Finding) -> str:
        self.counts[found.category] += 1
        action = self.policy.action(found.category)
        if action == "block":
            raise GatewayError(
                "blocked_entity",
                f"The request holds a value of the category {found.category}, which this "
                "gateway does not send in any form. Remove it.",
            )
        if action == "mask":
            return f"[{found.category}]"
        value = unescaped(raw, found.depth)
        if self.by_word:
            words = _WORD.findall(CASELESS.fold(value)) or [value]
            return " ".join(f"{found.category}_{self.vault.syllables(w)}" for w in words)
        entry = self.vault.add(value, found.category, found.distinctive)
        if found.depth:
            entry.spellings.setdefault(found.depth, raw)
        return found.wire or entry.pseudonym
