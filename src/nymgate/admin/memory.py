"""A tenant's memory: past conversations and long-term entries."""

import time
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from nymgate.admin.operation import Admin, Operations
from nymgate.admin.sessions import SessionQuery, Whose, settled
from nymgate.audit.subject import is_id
from nymgate.memory.address import Address
from nymgate.memory.carrying import excerpt_of
from nymgate.memory.entries import BATCH, Condition, expired
from nymgate.memory.sessions import Transcript
from nymgate.memory.shapes import EntryFields, Importance, Kind, Label, MemoryEntry, Stored, Text
from nymgate.memory.tables import at, memories
from nymgate.memory.upkeep import call_for
from nymgate.storage.pages import Page, new_id
from nymgate_middleware.errors import GatewayError

if TYPE_CHECKING:
    from nymgate.memory.recall import Recall

ROUTES = Operations()


class MemoryQuery(SessionQuery):
    kind: Kind | None = None
    tag: Label | None = None


class OneUser(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    user: Label
    key_name: Label | None = None

    @property
    def whose(self) -> Whose:
        return Whose(key_name=self.key_name, user=self.user)


class MemorySearch(OneUser, kw_only=True):
    query: Text
    limit: Annotated[int, msgspec.Meta(ge=1, le=100)] = 10


class MemoryHit(MemoryEntry, kw_only=True):
    score: float


class NewEntries(msgspec.Struct, forbid_unknown_fields=True):
    entries: Annotated[list[EntryFields], msgspec.Meta(min_length=1, max_length=500)]


class MemoryExport(msgspec.Struct, kw_only=True):
    object: Literal["memory.export"] = "memory.export"
    sessions: list[Transcript]
    entries: list[MemoryEntry]


class Pruning(Whose, kw_only=True):
    kind: Kind | None = None
    tag: Label | None = None
    below_importance: Importance | None = None
    older_than_days: Annotated[float, msgspec.Meta(ge=0, le=36_500)] | None = None


class Pruned(msgspec.Struct):
    tenant_id: str
    pruned: int


@ROUTES.add("GET", "/tenants/{tenant}/memory")
async def list_memory(admin: Admin, query: MemoryQuery) -> Page[MemoryEntry]:
    entries = admin.services.memory.archive.entries
    return await entries.page(await _chosen(admin, query), query.cursor)


@ROUTES.add("POST", "/tenants/{tenant}/memory")
async def create_memory(admin: Admin, body: EntryFields) -> MemoryEntry:
    """Adds a long-term entry. It replaces one of the same owner and text."""
    return (await _add(admin, [body]))[0]


@ROUTES.add("POST", "/tenants/{tenant}/memory/import")
async def import_memory(admin: Admin, body: NewEntries) -> Page[MemoryEntry]:
    """Adds many long-term entries."""
    return Page(await _add(admin, body.entries), has_more=False)


@ROUTES.add("POST", "/tenants/{tenant}/memory/search", status=200)
async def search_memory(admin: Admin, body: MemorySearch) -> Page[MemoryHit]:
    """The search that a call makes, best first."""
    recall = _switched_on(admin)
    within = await settled(admin, body.whose)
    hits = []
    if owners := await admin.services.memory.archive.entries.owners(within):
        call = await call_for(admin.services.store, admin.tenant.id)
        embedded = await recall.embed_question(call, body.query)
        for owner in owners:
            index = await recall.search.index(owner)
            hits += await recall.search.find(owner, index, body.query, embedded, 2 * body.limit)
    best = sorted(hits, key=lambda hit: -hit.score)[: body.limit]
    data = [
        MemoryHit(**msgspec.structs.asdict(stored.entry), score=round(score, 4))
        for stored, score in best
    ]
    return Page(data, has_more=False)


@ROUTES.add("GET", "/tenants/{tenant}/memory/export")
async def export_memory(admin: Admin, query: OneUser) -> MemoryExport:
    """All that is kept of one user, in every tier."""
    within, archive = await settled(admin, query.whose), admin.services.memory.archive
    entries = [stored.entry for stored in await archive.entries.read(at(within))]
    return MemoryExport(
        sessions=await archive.sessions.transcripts(within),
        entries=sorted(entries, key=lambda entry: entry.id),
    )


@ROUTES.add("POST", "/tenants/{tenant}/memory/prune", status=200)
async def prune_memory(admin: Admin, body: Pruning) -> Pruned:
    """Deletes the entries that meet all the conditions. Given none, it deletes the expired ones."""
    archive, where = admin.services.memory.archive, await _chosen(admin, body)
    if body.below_importance is not None:
        where &= memories.c.importance < body.below_importance
    if body.older_than_days is not None:
        where &= memories.c.created_at <= int(time.time() - body.older_than_days * 86_400)
    conditions = body.kind, body.tag, body.below_importance, body.older_than_days
    if all(condition is None for condition in conditions):
        where &= expired()
    return Pruned(admin.tenant.id, await archive.prune(where))


@ROUTES.add("DELETE", "/tenants/{tenant}/memory")
async def erase_memory(admin: Admin, query: Whose) -> None:
    """Erases what matches from every tier. With no filter, that is all of the tenant's."""
    await admin.services.memory.archive.erase(await settled(admin, query))


@ROUTES.add("DELETE", "/tenants/{tenant}/memory/{id}")
async def delete_memory(admin: Admin) -> None:
    """Deletes one entry, and the recent turns of the session that it comes from."""
    archive, id = admin.services.memory.archive, admin.params["id"]
    where = at(Address(admin.tenant.id)) & (memories.c.id == id)
    if not (is_id(id) and (found := await archive.entries.read(where))):
        raise GatewayError("resource_not_found", "There is no such entry.")
    entry = found[0].entry
    if entry.role:
        await archive.sessions.erase(archive.sessions.address(entry.owner, entry.session))
    await archive.prune(where)


async def _chosen(admin: Admin, filters: MemoryQuery | Pruning) -> Condition:
    where = at(await settled(admin, filters))
    if filters.kind:
        where &= memories.c.kind == filters.kind
    if filters.tag:
        where &= admin.services.memory.archive.entries.tagged(admin.tenant.id, filters.tag)
    return where


async def _add(admin: Admin, given: list[EntryFields]) -> list[MemoryEntry]:
    recall, archive = _switched_on(admin), admin.services.memory.archive
    if any(not fields.shared and fields.session is None for fields in given):
        message = "An entry that is not shared needs the `session` that may recall it."
        raise GatewayError("invalid_request", message, param="session")
    call, now = await call_for(admin.services.store, admin.tenant.id), int(time.time())
    made = []
    by_owner: dict[Address, list[Stored]] = {}
    for fields in given:
        own = msgspec.structs.asdict(fields)
        entry = MemoryEntry(**own, id=new_id("mem"), tenant_id=admin.tenant.id, created_at=now)
        excerpt = await excerpt_of(admin.services.redactor, call, entry.text, [])
        owner = archive.sessions.address(entry.owner)
        by_owner.setdefault(owner, []).append(Stored(entry, excerpt.carried))
        made.append(entry)
    for owner, added in by_owner.items():
        await archive.add(owner, added)
        await recall.fill(call, owner, batches=len(added) // BATCH + 1)
    return made


def _switched_on(admin: Admin) -> "Recall":
    if recall := admin.services.memory.recall:
        return recall
    raise GatewayError("conflict", "Memory is switched off. Set `memory.enabled = true`.")
