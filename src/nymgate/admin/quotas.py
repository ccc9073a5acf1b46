"""The quotas of a tenant, its keys and its end users, and the limits of its keys."""

from nymgate.accounting.allowances import limits_name
from nymgate.admin.operation import Admin, Operations
from nymgate_middleware.budget.caps import Quota
from nymgate_middleware.quota.limits import Limits

ROUTES = Operations()


@ROUTES.add("PUT", "/tenants/{tenant}/quota", root=True)
async def set_tenant_quota(admin: Admin, body: Quota) -> Quota:
    """Replaces the quota. What was already spent in the window counts against it."""
    return await admin.services.store.allowances.put(admin.tenant.id, "tenant", body)


@ROUTES.add("GET", "/tenants/{tenant}/quota")
async def get_tenant_quota(admin: Admin) -> Quota:
    return await admin.services.store.allowances.get(admin.tenant.id, "tenant", Quota)


@ROUTES.add("DELETE", "/tenants/{tenant}/quota", root=True)
async def delete_tenant_quota(admin: Admin) -> None:
    await admin.services.store.allowances.delete(admin.tenant.id, "tenant")


@ROUTES.add("PUT", "/tenants/{tenant}/user-quota")
async def set_user_quota(admin: Admin, body: Quota) -> Quota:
    """Binds each end user. A key's calls that name none count as one user."""
    return await admin.services.store.allowances.put(admin.tenant.id, "user", body)


@ROUTES.add("GET", "/tenants/{tenant}/user-quota")
async def get_user_quota(admin: Admin) -> Quota:
    return await admin.services.store.allowances.get(admin.tenant.id, "user", Quota)


@ROUTES.add("DELETE", "/tenants/{tenant}/user-quota")
async def delete_user_quota(admin: Admin) -> None:
    await admin.services.store.allowances.delete(admin.tenant.id, "user")


@ROUTES.add("PUT", "/tenants/{tenant}/keys/{id}/quota")
async def set_key_quota(admin: Admin, body: Quota) -> Quota:
    return await admin.services.store.allowances.put(admin.tenant.id, await _key(admin), body)


@ROUTES.add("GET", "/tenants/{tenant}/keys/{id}/quota")
async def get_key_quota(admin: Admin) -> Quota:
    return await admin.services.store.allowances.get(admin.tenant.id, await _key(admin), Quota)


@ROUTES.add("DELETE", "/tenants/{tenant}/keys/{id}/quota")
async def delete_key_quota(admin: Admin) -> None:
    await admin.services.store.allowances.delete(admin.tenant.id, await _key(admin))


@ROUTES.add("PUT", "/tenants/{tenant}/keys/{id}/limits")
async def set_key_limits(admin: Admin, body: Limits) -> Limits:
    """The tenant's limits bind the key as well."""
    name = limits_name(await _key(admin))
    return await admin.services.store.allowances.put(admin.tenant.id, name, body)


@ROUTES.add("GET", "/tenants/{tenant}/keys/{id}/limits")
async def get_key_limits(admin: Admin) -> Limits:
    name = limits_name(await _key(admin))
    return await admin.services.store.allowances.get(admin.tenant.id, name, Limits)


@ROUTES.add("DELETE", "/tenants/{tenant}/keys/{id}/limits")
async def delete_key_limits(admin: Admin) -> None:
    await admin.services.store.allowances.delete(admin.tenant.id, limits_name(await _key(admin)))


async def _key(admin: Admin) -> str:
    return (await admin.services.store.keys.get(admin.params["id"], tenant_id=admin.tenant.id)).id
