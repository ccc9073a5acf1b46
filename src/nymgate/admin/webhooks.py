"""A tenant's webhooks."""

from nymgate.admin.operation import Admin, LogPaging, Operations, Paging
from nymgate.events.webhooks import Delivery, NewWebhook, Webhook, WebhookFields
from nymgate.storage.pages import Page

ROUTES = Operations()


@ROUTES.add("POST", "/tenants/{tenant}/webhooks")
async def create_webhook(admin: Admin, body: WebhookFields) -> NewWebhook:
    """The signing secret is shown only in this answer."""
    return await admin.services.webhooks.create(admin.tenant.id, body)


@ROUTES.add("GET", "/tenants/{tenant}/webhooks")
async def list_webhooks(admin: Admin, query: Paging) -> Page[Webhook]:
    return await admin.services.webhooks.list(query.cursor, tenant_id=admin.tenant.id)


@ROUTES.add("DELETE", "/tenants/{tenant}/webhooks/{id}")
async def delete_webhook(admin: Admin) -> None:
    """Its pending deliveries go with it."""
    await admin.services.webhooks.delete(await _named(admin))


@ROUTES.add("GET", "/tenants/{tenant}/webhooks/{id}/deliveries")
async def list_deliveries(admin: Admin, query: LogPaging) -> Page[Delivery]:
    """How far each event has got."""
    return await admin.services.webhooks.deliveries(await _named(admin), query.cursor)


async def _named(admin: Admin) -> Webhook:
    return await admin.services.webhooks.get(admin.tenant.id, admin.params["id"])
