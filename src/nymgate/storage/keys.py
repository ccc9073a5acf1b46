"""Keys, which are stored hashed and shown once."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
import sqlalchemy as sa

from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page, new_id
from nymgate.storage.revision import Revision
from nymgate.storage.schema import keys
from nymgate.storage.tenants import Name, no_such_tenant
from nymgate_middleware.errors import GatewayError

PREFIXES = {"data": "ng-", "admin": "nga-"}
_SHOWN_CHARACTERS = 8
# Up to the year 5000, which refuses a time given in milliseconds.
_EpochSeconds = Annotated[float, msgspec.Meta(ge=0, le=1e11)]
_VALID = sa.select(keys).where(
    keys.c.digest.in_(sa.bindparam("digests", expanding=True)), keys.c.revoked_at.is_(None)
)


class KeyFields(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    name: Name
    plane: Literal["data", "admin"] = "data"
    expires_at: _EpochSeconds | Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    models: list[Name] | None = None
    user: Annotated[str, msgspec.Meta(min_length=1, max_length=512)] | None = None


class Key(msgspec.Struct, kw_only=True):
    id: str
    object: Literal["key"] = "key"
    tenant_id: str | None
    name: str
    plane: Literal["data", "admin"]
    prefix: str
    created_at: int
    expires_at: int | float | None
    revoked_at: int | None = None
    models: list[str] | None
    user: str | None


class NewKey(msgspec.Struct):
    key: Key
    secret: str


def digest_of(secret: bytes) -> bytes:
    # A key has 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret).digest()


class Keys:
    def __init__(self, database: Database, revision: Revision) -> None:
        self._database = database
        self._revision = revision

    async def create(self, tenant_id: str | None, fields: KeyFields) -> NewKey:
        """With no tenant, and on the admin plane, the key is root."""
        prefix = PREFIXES[fields.plane]
        secret = prefix + secrets.token_hex(24)
        expiry = fields.expires_at
        key_id = new_id("key")
        insert = keys.insert().values(
            id=key_id,
            tenant_id=tenant_id,
            name=fields.name,
            plane=fields.plane,
            prefix=secret[: len(prefix) + _SHOWN_CHARACTERS],
            digest=digest_of(secret.encode()),
            created_at=int(time.time()),
            expires_at=expiry.timestamp() if isinstance(expiry, datetime) else expiry,
            models=fields.models,
            end_user=fields.user
            and self._database.keyring.seal(fields.user.encode(), key_id.encode()),
        )
        try:
            row = await self._database.run(lambda db: db.execute(insert.returning(keys)).one())
        except sa.exc.IntegrityError:
            raise no_such_tenant() from None
        return NewKey(self._key(row), secret)

    async def list(self, cursor: Cursor, **having: str | None) -> Page[Key]:
        query = cursor.applied(sa.select(keys).filter_by(**having), keys.c.id)
        rows = await self._database.run(lambda db: db.execute(query).all())
        return cursor.page([self._key(row) for row in rows])

    async def get(self, key_id: str, **having: str | None) -> Key:
        found = key_id.isprintable() and (await self.list(Cursor(1), id=key_id, **having)).data
        if not found:
            raise GatewayError("resource_not_found", "There is no such key.")
        return found[0]

    async def revoke(self, key_id: str, **having: str | None) -> None:
        await self.get(key_id, **having)
        update = keys.update().filter_by(id=key_id, revoked_at=None)
        await self._revision.change(
            lambda db: db.execute(update.values(revoked_at=int(time.time()))), key_id
        )

    def read(self, db: sa.Connection, digests: Sequence[bytes]) -> dict[bytes, Key]:
        """Those that are there and not revoked."""
        return {row.digest: self._key(row) for row in db.execute(_VALID, {"digests": digests})}

    def _key(self, row: sa.Row[Any]) -> Key:
        fields = row._asdict()
        del fields["digest"]
        if user := fields.pop("end_user"):
            user = self._database.keyring.open(user, row.id.encode()).decode()
        if row.expires_at is not None and row.expires_at % 1 == 0:
            fields["expires_at"] = int(row.expires_at)
        return Key(user=user, **fields)
