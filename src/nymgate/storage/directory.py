"""Finds who holds a key, without reading the store once the key is known."""

import sqlalchemy as sa
from cachetools import LRUCache

from nymgate.storage.database import Database
from nymgate.storage.keys import PREFIXES, Keys, digest_of
from nymgate.storage.revision import Revision
from nymgate.storage.tenants import Tenants
from nymgate_middleware.identity import Identity

_KEYS_KEPT = 200_000
_OURS = tuple(prefix.encode() for prefix in PREFIXES.values())


class Directory:
    def __init__(
        self,
        database: Database,
        revision: Revision,
        tenants: Tenants,
        keys: Keys,
        fixed: dict[str, Identity],
    ) -> None:
        """`fixed` holds the keys that come from the configuration."""
        self._database = database
        self._revision = revision
        self._tenants = tenants
        self._keys = keys
        self._fixed = {digest_of(secret.encode()): identity for secret, identity in fixed.items()}
        self._known: LRUCache[bytes, Identity] = LRUCache(_KEYS_KEPT)
        revision.on_change(self._known.clear)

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
            models=None if key.models is None else tuple(key.models),
            user=key.user,
            redaction=tenant.redaction,
        )
