"""Tenants."""

from typing import Any

import msgspec

from nymgate.admin.operation import Admin, Operations, Paging
from nymgate.memory.address import Address
from nymgate.storage.pages import Page
from nymgate.storage.tenants import Tenant, TenantFields
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.policy import PolicyError
from nymgate_middleware.switches import is_on
from nymgate_middleware.validation import validated

ROUTES = Operations()


@ROUTES.add("POST", "/tenants", root=True)
async def create_tenant(admin: Admin, body: TenantFields) -> Tenant:
    tenant = await admin.services.store.tenants.create(_checked(admin, body))
    await _report_capture(admin, tenant, was_on=False)
    return tenant


@ROUTES.add("GET", "/tenants", root=True)
async def list_tenants(admin: Admin, query: Paging) -> Page[Tenant]:
    return await admin.services.store.tenants.list(query.cursor)


@ROUTES.add("GET", "/tenants/{tenant}")
async def get_tenant(admin: Admin) -> Tenant:
    return admin.tenant


@ROUTES.add("PATCH", "/tenants/{tenant}", root=True)
async def update_tenant(admin: Admin, body: dict[str, Any]) -> Tenant:
    """A JSON merge patch: objects merge, and null puts a field back to its default."""
    before = admin.tenant

    def change(tenant: Tenant) -> TenantFields:
        nonlocal before
        before = tenant
        current = msgspec.to_builtins(tenant)
        fields = {name: current[name] for name in TenantFields.__struct_fields__}
        changed = validated(merge_patch(fields, body), TenantFields)
        return _checked(admin, changed) if "redaction" in body else changed

    tenant = await admin.services.store.tenants.update(admin.tenant.id, change)
    await _report_capture(admin, tenant, was_on=is_on(before.debug_capture))
    if tenant.cache != before.cache or tenant.redaction != before.redaction:
        await admin.services.answers.flush(tenant.id)
    return tenant


@ROUTES.add("DELETE", "/tenants/{tenant}", root=True)
async def delete_tenant(admin: Admin) -> None:
    # First, so that if Redis or Qdrant is down the tenant is still there to be deleted again.
    await admin.services.memory.archive.erase(Address(admin.tenant.id))
    await admin.services.answers.flush(admin.tenant.id)
    await admin.services.store.tenants.delete(admin.tenant.id)


async def _report_capture(admin: Admin, tenant: Tenant, *, was_on: bool) -> None:
    if is_on(tenant.debug_capture) != was_on:
        events = admin.services.events
        events.emit(tenant.id, "debug_capture.disabled" if was_on else "debug_capture.enabled", {})
        await events.backlog.flush()


def _checked(admin: Admin, fields: TenantFields) -> TenantFields:
    try:
        admin.services.redactor.policy.check_stricter(fields.redaction)
    except PolicyError as error:
        raise GatewayError("invalid_request", str(error), param=error.setting) from None
    return fields


def merge_patch(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = merge_patch(merged.get(name), value)
    return merged
