"""A tenant's own providers, and the catalogue."""

from typing import Any, Literal

import msgspec

from nymgate.admin.operation import Admin, Operations, Paging
from nymgate.admin.tenants import merge_patch
from nymgate.api.status import describe_listing
from nymgate.config.errors import ConfigError
from nymgate.routing.settings import OwnProvider
from nymgate.storage.pages import Page
from nymgate.storage.routing import Entry
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.validation import validated

ROUTES = Operations()


class StoredProvider(OwnProvider, kw_only=True):
    id: str
    created_at: int
    object: Literal["provider"] = "provider"


class Refreshed(msgspec.Struct):
    providers: list[dict[str, Any]]
    object: Literal["catalog"] = "catalog"


@ROUTES.add("POST", "/tenants/{tenant}/providers", root=True)
async def create_provider(admin: Admin, body: OwnProvider) -> StoredProvider:
    """A provider that only this tenant can see. It has been asked for its models on return."""
    router = admin.services.router
    if body.name in router.listings:
        raise GatewayError("conflict", "A configured provider has that name.", param="name")
    entry = await router.stored.add(admin.tenant.id, "provider", body.name, _checked(admin, body))
    await admin.services.upkeep.review(admin.tenant.id)
    return _provider(entry)


@ROUTES.add("GET", "/tenants/{tenant}/providers")
async def list_providers(admin: Admin, query: Paging) -> Page[StoredProvider]:
    """Its own. It also has those of the configuration, which `/status` lists."""
    entries = await admin.services.router.stored.entries(admin.tenant.id, "provider", query.cursor)
    return query.cursor.page([_provider(entry) for entry in entries])


@ROUTES.add("PATCH", "/tenants/{tenant}/providers/{id}", root=True)
async def update_provider(admin: Admin, body: dict[str, Any]) -> StoredProvider:
    """A JSON merge patch: objects merge, and null puts a field back to its default."""
    stored, tenant = admin.services.router.stored, admin.tenant.id

    def change(old: Entry) -> OwnProvider:
        provider = validated(merge_patch(old.value, body), OwnProvider)
        if provider.name != old.name:
            message = "Rules and stored responses refer to a provider's name, so it cannot change."
            raise GatewayError("invalid_request", message, param="name")
        return _checked(admin, provider)

    entry = await stored.update(tenant, "provider", admin.params["id"], change)
    await _changed(admin)
    return _provider(entry)


@ROUTES.add("DELETE", "/tenants/{tenant}/providers/{id}", root=True)
async def delete_provider(admin: Admin) -> None:
    await admin.services.router.stored.delete(admin.tenant.id, "provider", admin.params["id"])
    await _changed(admin)


@ROUTES.add("POST", "/catalog/refresh", status=200)
async def refresh_catalog(admin: Admin) -> Refreshed:
    """Asks the providers for their models now. One that fails keeps its last list."""
    router, tenant = admin.services.router, admin.identity.tenant
    await admin.services.upkeep.refresh_now(tenant)
    return Refreshed([describe_listing(each) for each in router.asked(await router.names(tenant))])


async def _changed(admin: Admin) -> None:
    # The name may now stand for another server, whose answers the cache does not hold.
    await admin.services.answers.flush(admin.tenant.id)
    await admin.services.upkeep.review(admin.tenant.id)


def _checked(admin: Admin, provider: OwnProvider) -> OwnProvider:
    try:
        admin.services.router.make_provider(admin.tenant.id, provider)
    except ConfigError as error:
        field = error.setting.rpartition(".")[2]
        raise GatewayError("invalid_request", f"{field}: {error.problem}", param=field) from None
    return provider


def _provider(entry: Entry) -> StoredProvider:
    stamped = {**entry.value, "id": entry.id, "created_at": entry.created_at}
    return msgspec.convert(stamped, StoredProvider)
