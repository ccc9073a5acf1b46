"""Finds who holds a key, without reading the store once the key is known."""

import asyncio
import itertools

import sqlalchemy as sa
from cachetools import LRUCache

from nymgate.accounting.allowances import Allowances
from nymgate.storage.database import Database
from nymgate.storage.keys import PREFIXES, Keys, digest_of
from nymgate.storage.revision import Revision
from nymgate.storage.tenants import Tenants
from nymgate_middleware.identity import Identity
from nymgate_middleware.switches import TenantCache, TenantCapture, spelled_out

_KEYS_KEPT = 200_000
_KEYS_RELOADED = 5_000
_RELOADED_AT_ONCE = 50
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
        self._known: LRUCache[bytes, Identity] = LRUCache(_KEYS_KEPT)
        self._forgotten: set[bytes] = set()
        self._changed = asyncio.Event()
        revision.on_change(self._forget)

    async def identify(self, secret: bytes) -> Identity | None:
        digest = digest_of(secret)
        identity = self._fixed.get(digest) or self._known.get(digest)
        if identity or not secret.startswith(_OURS):
            return identity
        generation = self._revision.generation
        identity = await self._database.run(lambda db: self._read(db, digest))
        if identity and generation == self._revision.generation:
            self._known[digest] = identity
        return identity

    async def reload(self) -> None:
        """Waits for a change, and reads the keys in use again, so that they outlast an outage."""
        await self._changed.wait()
        self._changed.clear()
        while batch := list(itertools.islice(self._forgotten, _RELOADED_AT_ONCE)):
            await self._reload(batch)

    async def _reload(self, digests: list[bytes]) -> None:
        generation = self._revision.generation
        found = await self._database.run(lambda db: {d: self._read(db, d) for d in digests})
        if generation == self._revision.generation:
            self._forgotten.difference_update(digests)
            self._known.update({digest: identity for digest, identity in found.items() if identity})

    def _forget(self) -> None:
        while len(self._known) > _KEYS_RELOADED:
            self._known.popitem()
        self._forgotten.update(self._known)
        self._known.clear()
        self._changed.set()

    def _read(self, db: sa.Connection, digest: bytes) -> Identity | None:
        if not (key := self._keys.read(db, digest)):
            return None
        if key.tenant_id is None:
            return Identity(key.id, key.name, key.plane, expires_at=key.expires_at)
        tenant = self._tenants.read(db, key.tenant_id)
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
            allowance=self._allowances.read(db, tenant, key.id),
            redaction=tenant.redaction,
            cache=spelled_out(tenant.cache, TenantCache),
            capture=spelled_out(tenant.debug_capture, TenantCapture),
        )
