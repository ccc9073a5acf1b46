"""A tenant's keys, and the admin keys of the whole instance."""

from typing import Literal

from nymgate.admin.operation import Admin, Operations, Paging
from nymgate.storage.keys import Key, KeyFields, NewKey
from nymgate.storage.pages import Page
from nymgate.storage.tenants import Name

ROUTES = Operations()


class AdminKeyFields(KeyFields, kw_only=True):
    plane: Literal["admin"] = "admin"
    # Without one, the key is root.
    tenant_id: Name | None = None


@ROUTES.add("POST", "/tenants/{tenant}/keys")
async def create_key(admin: Admin, body: KeyFields) -> NewKey:
    return await admin.services.store.keys.create(admin.tenant.id, body)


@ROUTES.add("GET", "/tenants/{tenant}/keys")
async def list_keys(admin: Admin, query: Paging) -> Page[Key]:
    return await admin.services.store.keys.list(query.cursor, tenant_id=admin.tenant.id)


@ROUTES.add("DELETE", "/tenants/{tenant}/keys/{id}")
async def revoke_key(admin: Admin) -> None:
    await admin.services.store.keys.revoke(admin.params["id"], tenant_id=admin.tenant.id)


@ROUTES.add("POST", "/admin-keys", root=True)
async def create_admin_key(admin: Admin, body: AdminKeyFields) -> NewKey:
    store = admin.services.store
    tenant_id = body.tenant_id and (await store.tenants.get(body.tenant_id)).id
    return await store.keys.create(tenant_id, body)


@ROUTES.add("GET", "/admin-keys", root=True)
async def list_admin_keys(admin: Admin, query: Paging) -> Page[Key]:
    return await admin.services.store.keys.list(query.cursor, plane="admin")


@ROUTES.add("DELETE", "/admin-keys/{id}", root=True)
async def revoke_admin_key(admin: Admin) -> None:
    await admin.services.store.keys.revoke(admin.params["id"], plane="admin")
