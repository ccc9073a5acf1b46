"""A tenant's aliases, routing rules and preset."""

import contextlib
from typing import Literal

import msgspec

from nymgate.admin.operation import Admin, Operations, Paging
from nymgate.config.errors import ConfigError
from nymgate.routing.checks import check_alias, check_chain, check_preset
from nymgate.routing.names import Names
from nymgate.routing.plan import instance_plan
from nymgate.routing.settings import Alias, ModelName, Rule
from nymgate.storage.pages import Page
from nymgate.storage.routing import Entry, Kind
from nymgate_middleware.errors import GatewayError

ROUTES = Operations()


class NamedAlias(Alias, kw_only=True):
    # An alias's id is its name.
    id: str
    name: str
    resolves_to: list[str]
    degraded: bool
    object: Literal["alias"] = "alias"


class StoredRule(Rule, kw_only=True):
    id: str
    created_at: int
    degraded: bool
    object: Literal["routing_rule"] = "routing_rule"


class PresetChoice(msgspec.Struct, forbid_unknown_fields=True):
    name: ModelName


class Preset(msgspec.Struct):
    name: str | None
    # What each tier leads to now.
    tiers: dict[str, list[str]]
    object: Literal["preset"] = "preset"


@ROUTES.add("PUT", "/tenants/{tenant}/aliases/{name}")
async def put_alias(admin: Admin, body: Alias) -> NamedAlias:
    name = admin.params["name"]
    check_alias(await _names(admin), name, body)
    await _put(admin, "alias", name, body)
    return _alias(await _names(admin), name, body)


@ROUTES.add("GET", "/tenants/{tenant}/aliases")
async def list_aliases(admin: Admin, query: Paging) -> Page[NamedAlias]:
    """Its own, those of the configuration, and `fast`, `balanced` and `best`."""
    names = await _names(admin)
    aliases = names.plan.aliases
    following = [name for name in sorted(aliases) if name > (query.after or "")]
    return query.cursor.page([_alias(names, name, aliases[name]) for name in following])


@ROUTES.add("DELETE", "/tenants/{tenant}/aliases/{name}")
async def delete_alias(admin: Admin) -> None:
    name = admin.params["name"]
    if name not in (await _names(admin)).plan.aliases:
        raise GatewayError("resource_not_found", "This tenant has no such alias.")
    if name in instance_plan(admin.services.settings).aliases:
        await _put(admin, "alias", name, None)
    else:
        await _delete(admin, "alias", name)


@ROUTES.add("PUT", "/tenants/{tenant}/routing-rules")
async def put_rule(admin: Admin, body: Rule) -> StoredRule:
    """Replaces the rule that has the same `match`."""
    check_chain(await _names(admin), body.chain)
    entry = await _put(admin, "rule", body.match, body)
    return _rule(await _names(admin), entry)


@ROUTES.add("GET", "/tenants/{tenant}/routing-rules")
async def list_rules(admin: Admin, query: Paging) -> Page[StoredRule]:
    entries = await admin.services.router.stored.entries(admin.tenant.id, "rule", query.cursor)
    names = await _names(admin)
    return query.cursor.page([_rule(names, entry) for entry in entries])


@ROUTES.add("DELETE", "/tenants/{tenant}/routing-rules/{id}")
async def delete_rule(admin: Admin) -> None:
    await _delete(admin, "rule", admin.params["id"])


@ROUTES.add("PUT", "/tenants/{tenant}/preset")
async def put_preset(admin: Admin, body: PresetChoice) -> Preset:
    """Replaces the configuration's tiers for this tenant."""
    try:
        check_preset(admin.services.settings, body.name)
    except ConfigError as error:
        raise GatewayError("invalid_request", f"name: {error.problem}", param="name") from None
    await _put(admin, "preset", "preset", body.name)
    return await get_preset(admin)


@ROUTES.add("GET", "/tenants/{tenant}/preset")
async def get_preset(admin: Admin) -> Preset:
    names = await _names(admin)
    tiers = {tier: [each.name for each in chain] for tier, chain in names.tiers.items()}
    return Preset(names.plan.preset, tiers)


@ROUTES.add("DELETE", "/tenants/{tenant}/preset")
async def delete_preset(admin: Admin) -> None:
    await _delete(admin, "preset", "preset")


async def _names(admin: Admin) -> Names:
    return await admin.services.router.settled(admin.tenant.id)


async def _put(admin: Admin, kind: Kind, name: str, value: object) -> Entry:
    entry = await admin.services.router.stored.put(admin.tenant.id, kind, name, value)
    await admin.services.upkeep.review(admin.tenant.id)
    return entry


async def _delete(admin: Admin, kind: Kind, id_or_name: str) -> None:
    await admin.services.router.stored.delete(admin.tenant.id, kind, id_or_name)
    await admin.services.upkeep.review(admin.tenant.id)


def _alias(names: Names, name: str, alias: Alias) -> NamedAlias:
    resolved = []
    with contextlib.suppress(GatewayError):
        resolved = [candidate.name for candidate in names.resolve(name)]
    degraded = ("alias", name) in names.degraded
    fields = msgspec.structs.asdict(alias)
    return NamedAlias(id=name, name=name, resolves_to=resolved, degraded=degraded, **fields)


def _rule(names: Names, entry: Entry) -> StoredRule:
    degraded = ("rule", entry.name) in names.degraded
    return StoredRule(id=entry.id, created_at=entry.created_at, degraded=degraded, **entry.value)
