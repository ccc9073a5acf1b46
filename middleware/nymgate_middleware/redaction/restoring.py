"""Restores the whole texts of an answer, and notes what later turns will need to know of it."""

from typing import NamedTuple

from nymgate_middleware.call import Call
from nymgate_middleware.redaction.offsets import restorations, shift_annotations
from nymgate_middleware.redaction.redactor import Exchange, origin_of
from nymgate_middleware.redaction.restorer import Pseudonyms, Restored, restored
from nymgate_middleware.redaction.scanner import Origin, remembered_units
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.walk import Block, RestSlot, Slot, Walk


class Reading(NamedTuple):
    walk: Walk
    signed: set[Block]
    # Each place, its text as it came, and that text restored.
    texts: list[tuple[Slot, str, Restored]]
    event: bool


class Restoring:
    def __init__(self, exchange: Exchange, call: Call, api: Api) -> None:
        self.call = call
        self.api = api
        self.pseudonyms = Pseudonyms(exchange.vault)
        self._exchange = exchange
        self._history = exchange.tenancy.history
        self._vault_key = b""
        self._linked: set[str] = set()
        # A Responses stream repeats each whole text four times as it ends.
        self._last_restored: tuple[str, Restored] = "", ("", [])
        self._last_noted: tuple[str, Origin] | None = None

    def read(self, body: Json, *, event: bool = False) -> Reading:
        """An answer, or one event of a stream. It touches nothing shared, so a thread may do it."""
        walk = self.api.walk_answer(body, event=event)
        signed = {block for block in walk.blocks if block.proven}
        wires = [(s, s.read()) for s in walk.slots if not (s.block in signed and s.covered)]
        texts = [(slot, wire, self._restored(wire)) for slot, wire in wires]
        return Reading(walk, signed, texts, event)

    def restore(self, reading: Reading) -> bool:
        """Restore what was read, in place. Returns whether it changed."""
        for block in reading.signed:
            self.note_signed(block.content, compaction=block.rule.compaction)
        for state in reading.walk.references:
            self._keep_vault_for(state)
        if self.api.is_stored(self.call.body):
            for state in reading.walk.own_ids:
                self._keep_vault_for(state)

        changed = False
        for slot, wire, (text, places) in reading.texts:
            if places:
                changed = True
                slot.write(text)
                if slot.annotated and (annotations := slot.holder.get("annotations")):
                    shift_annotations(annotations, restorations(places))
            if slot.by_model and (places or not isinstance(slot, RestSlot)):
                self.note_text(wire, origin_of(slot), (text, places))
            if not reading.event and not isinstance(slot, RestSlot):
                self.count_unrestored(wire)
        return changed

    def note_text(self, wire: str, origin: Origin, whole: Restored | None = None) -> None:
        """`whole` is `wire` restored, if the caller has that already."""
        if self._last_noted == (wire, origin):
            return
        self._last_noted = wire, origin
        for unit in remembered_units(wire, origin):
            text, places = whole if whole and unit == wire else self._restored(unit)
            self._exchange.tenancy.scanner.remember(text, places, self._exchange.anchor)
            if places and self._history.shared:
                self.call.unsaved = True  # the next turn may reach another process

    def note_signed(self, content: str, *, compaction: bool) -> None:
        kind = self.call.candidate.kind if self.call.candidate else ""
        self._history.remember_signer(content, kind)
        self.call.unsaved = True
        if compaction:
            self._keep_vault_for(content)

    def count_unrestored(self, wire: str) -> None:
        suffixes = self._exchange.tenancy.policy.pseudonym_suffixes(wire)
        if left := sum(suffix not in self.pseudonyms.entries for suffix in suffixes):
            self._exchange.redactor.metrics.unrestored.inc(left)

    def _restored(self, wire: str) -> Restored:
        if wire != self._last_restored[0]:
            result = restored(wire, self.pseudonyms)
            if not result[1]:
                return result
            self._last_restored = wire, result
        return self._last_restored[1]

    def _keep_vault_for(self, state: str) -> None:
        if self.pseudonyms.entries and state not in self._linked:
            self._linked.add(state)
            self._vault_key = self._vault_key or self._history.keep_vault(self._exchange.vault)
            self._history.link(state, self._vault_key)
            self.call.unsaved = True
