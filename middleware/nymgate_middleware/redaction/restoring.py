"""Restores the whole texts of an answer, and notes what later turns will need to know of it."""

from nymgate_middleware.call import Call
from nymgate_middleware.redaction.offsets import restorations, shift_annotations
from nymgate_middleware.redaction.redactor import Exchange, origin_of
from nymgate_middleware.redaction.restorer import Pseudonyms, restored
from nymgate_middleware.redaction.scanner import Origin, remembered_units
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.walk import RestSlot


class Restoring:
    def __init__(self, exchange: Exchange, call: Call, api: Api) -> None:
        self.call = call
        self.api = api
        self.pseudonyms = Pseudonyms(exchange.vault)
        self._exchange = exchange
        self._history = exchange.tenancy.history
        self._vault_key = b""

    def restore(self, body: Json, *, event: bool = False) -> bool:
        """Restore an answer, or one event of a stream, in place. Returns whether it changed."""
        walk = self.api.walk_answer(body, event=event)
        signed = {block for block in walk.blocks if block.proven}
        for block in signed:
            self.note_signed(block.content, compaction=block.rule.compaction)
        for state in walk.references:
            self._keep_vault_for(state)
        if self.api.is_stored(self.call.body):
            for state in walk.own_ids:
                self._keep_vault_for(state)

        changed = False
        for slot in walk.slots:
            if slot.block in signed and slot.covered:
                continue
            wire = slot.read()
            text, places = restored(wire, self.pseudonyms)
            if places:
                changed = True
                slot.write(text)
                if slot.annotated:
                    shift_annotations(slot.holder.get("annotations"), restorations(places))
            if slot.by_model and (places or not isinstance(slot, RestSlot)):
                self.note_text(wire, origin_of(slot))
            if not event and not isinstance(slot, RestSlot):
                self.count_unrestored(wire)
        return changed

    def note_text(self, wire: str, origin: Origin) -> None:
        for unit in remembered_units(wire, origin):
            text, places = restored(unit, self.pseudonyms)
            self._exchange.tenancy.scanner.remember(text, places, self._exchange.anchor)
            if places and self._history.shared:
                self.call.unsaved = True  # the next turn may reach another process

    def note_signed(self, content: str, *, compaction: bool) -> None:
        self._history.remember_signer(
            content, self.call.candidate.kind if self.call.candidate else ""
        )
        self.call.unsaved = True
        if compaction:
            self._keep_vault_for(content)

    def count_unrestored(self, wire: str) -> None:
        suffixes = self._exchange.tenancy.policy.pseudonym_suffixes(wire)
        if left := sum(suffix not in self.pseudonyms.entries for suffix in suffixes):
            self._exchange.redactor.metrics.unrestored.inc(left)

    async def save(self) -> None:
        """Make durable what a later turn cannot do without, before the client can send one."""
        if self.call.unsaved:
            self.call.unsaved = False
            await self._history.flush()

    def _keep_vault_for(self, state: str) -> None:
        if self.pseudonyms.entries:
            self._vault_key = self._vault_key or self._history.keep_vault(self._exchange.vault)
            self._history.link(state, self._vault_key)
            self.call.unsaved = True
