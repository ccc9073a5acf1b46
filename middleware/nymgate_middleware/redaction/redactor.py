"""The engine: one for the instance, and an exchange for each request and its answer."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cachetools import LRUCache

from nymgate_middleware.identity import Identity
from nymgate_middleware.keyring import Keyring
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.offload import offload
from nymgate_middleware.records import Records
from nymgate_middleware.redaction.carried import Carried, with_carried
from nymgate_middleware.redaction.finding import Finding
from nymgate_middleware.redaction.history import History
from nymgate_middleware.redaction.masking import Masking
from nymgate_middleware.redaction.media import RequestWalk
from nymgate_middleware.redaction.policy import Policy
from nymgate_middleware.redaction.scanner import Detector, Origin, Scanner, Subject
from nymgate_middleware.redaction.settings import TenantRedaction
from nymgate_middleware.redaction.span_cache import SpanCache
from nymgate_middleware.redaction.sweep import Scanned, Source, Sweeper
from nymgate_middleware.redaction.tokens import Vocabularies, decode_tokens
from nymgate_middleware.redaction.vault import Vault
from nymgate_middleware.wire.api import Api
from nymgate_middleware.wire.shape import Json
from nymgate_middleware.wire.walk import Block, RestSlot, Slot, Walk, without

_TENANTS_KEPT_READY = 20_000
_ANCHOR_CHARACTERS = 256


@dataclass(frozen=True, slots=True)
class Tenancy:
    """What all of one tenant's exchanges share."""

    settings: TenantRedaction
    policy: Policy
    history: History
    scanner: Scanner
    pseudonym_key: bytes


class Redactor:
    def __init__(
        self,
        policy: Policy,
        detector: Detector,
        keyring: Keyring,
        records: Records,
        metrics: Metrics,
        vocabularies: Vocabularies | None = None,
        cache_bytes: int = 32 * 2**20,
    ) -> None:
        self.policy = policy
        self.metrics = metrics
        self.vocabularies = vocabularies
        self.sweeper = Sweeper()
        self._detector = detector
        self._keyring = keyring
        self._records = records
        self._cache = SpanCache(cache_bytes)
        self._tenancies: LRUCache[str, Tenancy] = LRUCache(_TENANTS_KEPT_READY)

    def begin(self, identity: Identity | None) -> "Exchange | None":
        """None if nothing is redacted for this caller."""
        tenant = (identity and identity.tenant) or ""
        settings = identity.redaction if identity else TenantRedaction()
        tenancy = self._tenancies.get(tenant)
        if tenancy is None or tenancy.settings != settings:
            policy = self.policy.for_tenant(settings)
            history = History(self._records, self._keyring, tenant)
            scanner = Scanner(tenant, policy, history, self._detector, self._cache, self.metrics)
            key = self._keyring.key("pseudonym", tenant)
            tenancy = self._tenancies[tenant] = Tenancy(settings, policy, history, scanner, key)
        return Exchange(self, tenancy) if tenancy.policy.active else None


class Exchange:
    def __init__(self, redactor: Redactor, tenancy: Tenancy) -> None:
        self.redactor = redactor
        self.tenancy = tenancy
        self.vault = Vault(tenancy.pseudonym_key)
        self._masking = Masking(tenancy.policy, self.vault)
        self.counts = self._masking.counts
        self.changed = False
        self.carried: Mapping[str, Sequence[Carried]] = {}
        # The anchor of the answer to come.
        self.anchor = 0
        # The signed blocks of the masked body that we relayed, with the kind that signed each.
        self.signed: dict[Block, str] = {}

    async def mask_text(self, text: str) -> tuple[str, Sequence[Finding]]:
        holder = [text]
        slot = Slot(holder, 0, False, False, 0, None)
        [(_, _, findings)] = scanned = await self._scan([slot], len(text))
        await offload(len(text), lambda: self._masking.write(scanned))
        return holder[0], findings

    async def mask(self, body: Json, api: Api, size: int) -> Walk:
        """Mask `body` in place. `size` is its length in bytes."""
        policy, history = self.tenancy.policy, self.tenancy.history
        decoded = api.takes_tokens and await decode_tokens(body, api, self.redactor.vocabularies)
        walk = RequestWalk(body.get(api.conversation), policy.allow_media)
        await offload(size, lambda: api.walk_request(body, walk))

        contents = {block: block.content for block in walk.blocks}
        signers = await history.signers(contents.values()) if contents else {}
        compactions = [text for block, text in contents.items() if block.rule.compaction]
        if states := walk.references + compactions:
            await history.reopen(states, self.vault)
        self.signed = {block: signers[text] for block, text in contents.items() if text in signers}

        slots = [s for s in walk.slots if not (s.block in self.signed and s.covered)]
        scanned = await self._scan(slots, size)
        # Masking a stranger's signed block would break its signature, so a finding drops it.
        dropped = {
            slot.block
            for slot, _, findings in scanned
            if slot.block and slot.block not in self.signed and slot.block.proven
            if any(not found.wire for found in findings)
        }
        kept = [item for item in scanned if item[0].block not in dropped] if dropped else scanned
        self._masking.by_word = api.embeds
        await offload(size, lambda: self._masking.write(kept))
        self._masking.hash_users(walk.users, restorable=api.echoes_user)
        if dropped:
            self.redactor.metrics.reasoning_dropped.labels("finding").inc()
            body.update(without(body, {id(block.node) for block in dropped}))
        if walk.removed:
            self.counts["MEDIA"] = walk.removed
        self.changed = bool(self.counts or self.vault.by_suffix or walk.users or dropped or decoded)
        return walk

    async def _scan(self, slots: list[Slot], size: int) -> list[Scanned]:
        subjects = await offload(size, lambda: self._subjects(slots))
        found = await self.tenancy.scanner.scan(dict.fromkeys(subjects))
        return await offload(size, lambda: self._swept(slots, subjects, found))

    def _swept(
        self, slots: list[Slot], subjects: list[Subject], found: Mapping[Subject, Sequence[Finding]]
    ) -> list[Scanned]:
        scanned = [
            (slot, subject[0], found[subject])
            for slot, subject in zip(slots, subjects, strict=True)
        ]
        if carried := self.carried:
            scanned = [
                (slot, text, with_carried(text, found, carried.get(text, ()), self.tenancy.policy))
                for slot, text, found in scanned
            ]
        entries = self.vault.by_suffix.values()
        held = {entry.value: Source(entry.category, 0) for entry in entries if entry.distinctive}
        tenancy = self.tenancy
        return self.redactor.sweeper.sweep(scanned, held, tenancy.policy, tenancy.pseudonym_key)

    def _subjects(self, slots: list[Slot]) -> list[Subject]:
        subjects = []
        said: dict[str, int] = {}
        latest = ""
        for slot in slots:
            text = slot.read()
            if not slot.by_model:
                subjects.append((text, Origin.CALLER, 0))
                if type(slot) is Slot:
                    latest, said[text] = text, said.get(text, 0) + 1
                continue
            if type(slot) is RestSlot:
                # Much the same in every turn, so one scan serves them all.
                subjects.append((text, Origin.MODEL_DATA, 0))
                continue
            if latest:
                self.anchor, latest = _anchor(latest, said[latest]), ""
            subjects.append((text, origin_of(slot), self.anchor))
        if latest:
            self.anchor = _anchor(latest, said[latest])
        return subjects


def _anchor(text: str, occurrence: int) -> int:
    return zlib.crc32(text[-_ANCHOR_CHARACTERS:].encode(), len(text) + occurrence)


def origin_of(slot: Slot) -> Origin:
    if not slot.by_model:
        return Origin.CALLER
    return Origin.MODEL_DATA if slot.is_data else Origin.MODEL
