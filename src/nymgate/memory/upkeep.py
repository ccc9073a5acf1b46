"""Embedding that no key stands behind: an operator's entries and searches, and rebuilds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

from nymgate.memory.address import Address
from nymgate.memory.archive import Archive
from nymgate.memory.tables import at, memories
from nymgate.storage.store import Store
from nymgate_middleware.call import Call, new_request_id
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Identity

if TYPE_CHECKING:
    from nymgate.memory.recall import Recall

# What such calls are listed under in a tenant's usage.
KEY = "memory"


class Rebuilt(NamedTuple):
    embedded: int
    # Those of tenants that are suspended or have spent their quota. Their words still find them.
    skipped: int


async def call_for(store: Store, tenant_id: str) -> Call:
    """Under the tenant's redaction, privacy mode and quota."""

    def identify(db: sa.Connection) -> Identity:
        tenant = store.tenants.read(db, tenant_id)
        return Identity(
            KEY,
            KEY,
            "data",
            tenant.id,
            suspended=tenant.status == "suspended",
            privacy_mode=tenant.privacy_mode,
            allowance=store.allowances.read(db, {KEY: tenant})[KEY],
            redaction=tenant.redaction,
        )

    return Call(new_request_id(), {}, identity=await store.database.run(identify))


async def rebuild(
    store: Store, archive: Archive, recall: "Recall", report: Callable[[int, int], None]
) -> Rebuilt:
    """Each batch is stored as it is done, so a second run goes on where the first stopped."""
    calls: dict[str, Call] = {}
    left: dict[Address, int] = {}
    for owner in await archive.entries.owners():
        if owner.tenant not in calls:
            calls[owner.tenant] = await call_for(store, owner.tenant)
        if space := await recall.embedder.space(calls[owner.tenant]):
            left[owner] = await archive.entries.count(at(owner) & (memories.c.space != space.id))

    embedded, total = 0, sum(left.values())
    for owner in filter(left.get, left):
        call = calls[owner.tenant]
        if call.identity and call.identity.suspended:
            continue
        try:
            while done := await recall.vectors.fill_batch(call, owner):
                embedded += done
                report(embedded, total)
        except GatewayError as error:
            if error.code not in ("quota_exceeded", "budget_exceeded", "model_unpriced"):
                raise
    return Rebuilt(embedded, max(total - embedded, 0))
