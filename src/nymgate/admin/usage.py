"""Usage, for one tenant and across them all."""

from nymgate.accounting.queries import BreakdownQuery, RequestsQuery, SeriesQuery, UsageQuery
from nymgate.accounting.rollup import ALL_TENANTS
from nymgate.accounting.shapes import Breakdown, Request, Series, Summary
from nymgate.admin.operation import Admin, Operations
from nymgate.storage.pages import Cursor, Page
from nymgate_middleware.budget.ledger import Spender

ROUTES = Operations()


@ROUTES.add("GET", "/tenants/{tenant}/usage")
async def get_usage(admin: Admin, query: UsageQuery) -> Summary:
    """The tenant's totals in a UTC day or month, and how it stands against its quota."""
    ceilings = await admin.services.store.allowances.ceilings(admin.tenant.id)
    reports = await admin.services.accounting.reports()
    spender = Spender(admin.tenant.id)
    return await reports.summary(spender, "tenant", query.window, query.moment, ceilings)


@ROUTES.add("GET", "/tenants/{tenant}/keys/{id}/usage")
async def get_key_usage(admin: Admin, query: UsageQuery) -> Summary:
    """One key's totals, and how it stands against its own quota."""
    store = admin.services.store
    key = await store.keys.get(admin.params["id"], tenant_id=admin.tenant.id)
    ceilings = await store.allowances.ceilings(admin.tenant.id, key.id)
    reports = await admin.services.accounting.reports()
    spender = Spender(admin.tenant.id, key.id)
    return await reports.summary(spender, "key", query.window, query.moment, ceilings)


@ROUTES.add("GET", "/tenants/{tenant}/usage/breakdown")
async def get_usage_breakdown(admin: Admin, query: BreakdownQuery) -> Breakdown:
    """The 200 costliest groups."""
    reports = await admin.services.accounting.reports()
    return await reports.breakdown(admin.tenant.id, query.window, query.moment, query.group_by)


@ROUTES.add("GET", "/tenants/{tenant}/usage/series")
async def get_usage_series(admin: Admin, query: SeriesQuery) -> Series:
    """Totals by hour or day: by default the last 24 hours or 30 days."""
    reports = await admin.services.accounting.reports()
    return await reports.series(admin.tenant.id, query.interval, *query.span())


@ROUTES.add("GET", "/usage/series", root=True)
async def get_instance_usage_series(admin: Admin, query: SeriesQuery) -> Series:
    """Totals by hour or day, across tenants."""
    reports = await admin.services.accounting.reports()
    return await reports.series(ALL_TENANTS, query.interval, *query.span())


@ROUTES.add("GET", "/tenants/{tenant}/requests")
async def list_requests(admin: Admin, query: RequestsQuery) -> Page[Request]:
    """Usage rows, the newest first. They hold no prompts or answers."""
    return await _requests(admin, admin.tenant.id, query)


@ROUTES.add("GET", "/requests", root=True)
async def list_instance_requests(admin: Admin, query: RequestsQuery) -> Page[Request]:
    """Usage rows across tenants, the newest first."""
    return await _requests(admin, None, query)


async def _requests(admin: Admin, tenant: str | None, query: RequestsQuery) -> Page[Request]:
    reports = await admin.services.accounting.reports()
    return await reports.requests(
        tenant, Cursor(query.limit, query.after), query.since, query.until
    )
