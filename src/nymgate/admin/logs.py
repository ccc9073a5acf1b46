"""The audit log, and a tenant's events and debug captures."""

from nymgate.admin.operation import Admin, LogPaging, Operations
from nymgate.audit.log import AuditEntry
from nymgate.captures.store import DebugCapture
from nymgate.events.log import Event, EventType
from nymgate.storage.pages import Page
from nymgate.storage.tenants import Name

ROUTES = Operations()


class AuditQuery(LogPaging):
    tenant_id: Name | None = None


class EventQuery(LogPaging):
    type: EventType | None = None


@ROUTES.add("GET", "/audit", root=True)
async def list_audit(admin: Admin, query: AuditQuery) -> Page[AuditEntry]:
    """Every write to the admin plane or by the command line, refused ones too."""
    return await admin.services.audit.list(query.cursor, query.tenant_id)


@ROUTES.add("GET", "/tenants/{tenant}/events")
async def list_events(admin: Admin, query: EventQuery) -> Page[Event]:
    """The tenant's own events, and those that concern every tenant."""
    return await admin.services.events.list(admin.tenant.id, query.cursor, query.type)


@ROUTES.add("GET", "/tenants/{tenant}/captures")
async def list_captures(admin: Admin, query: LogPaging) -> Page[DebugCapture]:
    """Sampled requests and answers, pseudonymised. A page holds at most 100."""
    query.limit = min(query.limit, 100)
    return await admin.services.captures.list(admin.tenant.id, query.cursor)


@ROUTES.add("DELETE", "/tenants/{tenant}/captures")
async def delete_captures(admin: Admin) -> None:
    """Deletes the tenant's captures before they expire."""
    await admin.services.captures.clear(admin.tenant.id)
