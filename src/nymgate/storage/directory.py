"""Finds who holds a key, without reading the store once the key is known."""

import asyncio
import itertools
from collections import OrderedDict

import sqlalchemy as sa

from nymgate.accounting.allowances import Allowances
from nymgate.storage.batches import Batches
from nymgate.storage.database import Database
from nymgate.storage.keys import PREFIXES, Key, Keys, digest_of
from nymgate.storage.revision import Revision
from nymgate.storage.tenants import Tenant, Tenants
from nymgate_middleware.allowance import Allowance
from nymgate_middleware.identity import Identity
from nymgate_middleware.switches import TenantCache, TenantCapture, spelled_out

_KEYS_KEPT = 200_000
_KEYS_RELOADED = 5_000
_READ_AT_ONCE = 250
_OURS = tuple(prefix.encode() for prefix in PREFIXES.values())


class Directory:
    def __init__(
        self,
        database: Database,
        revision: Revision,
        tenants: Tenants,
        keys: Keys,
        allowances: Allowances,
        fixed: dict[str, Identity],
    ) -> None:
        """`fixed` holds the keys that come from the configuration."""
        self._database = database
        self._revision = revision
        self._tenants = tenants
        self._keys = keys
        self._allowances = allowances
        self._fixed = {digest_of(secret.encode()): identity for secret, identity in fixed.items()}
        # Each identity with the generation that it was read in, the most recently used last.
        self._known: OrderedDict[bytes, tuple[Identity, int]] = OrderedDict()
        self._batches = Batches(self._load)
        self._changed = asyncio.Event()
        revision.on_change(self._changed.set)

    async def identify(self, secret: bytes) -> Identity | None:
        digest = digest_of(secret)
        if (known := self._known.get(digest)) and self._is_current(*known):
            self._known.move_to_end(digest)
            return known[0]
        if digest in self._fixed or not secret.startswith(_OURS):
            return self._fixed.get(digest)
        return (await self._batches.including([digest])).get(digest)

    async def reload(self) -> None:
        """Waits for a change, and reads its keys in use again, so that they outlast an outage."""
        await self._changed.wait()
        self._changed.clear()
        recent = itertools.islice(reversed(self._known.items()), _KEYS_RELOADED)
        if stale := [digest for digest, known in recent if not self._is_current(*known)]:
            await self._batches.including(stale)

    def _is_current(self, identity: Identity, generation: int) -> bool:
        return self._revision.is_current(generation, identity.key_id, identity.tenant or "")

    async def _load(self, digests: list[bytes]) -> dict[bytes, Identity]:
        generation = self._revision.generation
        found = await self._database.run(lambda db: self._read_all(db, digests))
        for digest in digests:
            self._known.pop(digest, None)
        self._known.update((digest, (identity, generation)) for digest, identity in found.items())
        while len(self._known) > _KEYS_KEPT:
            self._known.popitem(last=False)
        return found

    def _read_all(self, db: sa.Connection, digests: list[bytes]) -> dict[bytes, Identity]:
        found: dict[bytes, Identity] = {}
        for at in range(0, len(digests), _READ_AT_ONCE):
            found |= self._read(db, digests[at : at + _READ_AT_ONCE])
        return found

    def _read(self, db: sa.Connection, digests: list[bytes]) -> dict[bytes, Identity]:
        keys = self._keys.read(db, digests)
        tenants = self._tenants.read_many(db, {k.tenant_id for k in keys.values() if k.tenant_id})
        owners = {
            key.id: tenants[key.tenant_id] for key in keys.values() if key.tenant_id in tenants
        }
        allowances = self._allowances.read(db, owners)
        found = {}
        for digest, key in keys.items():
            if key.tenant_id is None:
                found[digest] = Identity(key.id, key.name, key.plane, expires_at=key.expires_at)
            elif key.id in owners:  # or its tenant has just been deleted
                found[digest] = _identity(key, owners[key.id], allowances[key.id])
        return found


def _identity(key: Key, tenant: Tenant, allowance: Allowance) -> Identity:
    return Identity(
        key.id,
        key.name,
        key.plane,
        tenant.id,
        key.expires_at,
        suspended=tenant.status == "suspended",
        privacy_mode=tenant.privacy_mode,
        models=None if key.models is None else tuple(key.models),
        user=key.user,
        allowance=allowance,
        redaction=tenant.redaction,
        cache=spelled_out(tenant.cache, TenantCache),
        capture=spelled_out(tenant.debug_capture, TenantCapture),
    )
