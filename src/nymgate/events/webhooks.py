"""A tenant's webhooks."""

import base64
import secrets
import time
from fnmatch import filter as matching
from typing import Annotated, Any, Literal

import msgspec
import sqlalchemy as sa
import yarl

from nymgate.events.guard import Guard
from nymgate.events.log import TYPES
from nymgate.events.sender import Target
from nymgate.events.tables import deliveries, webhooks
from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page, new_id
from nymgate.storage.tenants import no_such_tenant
from nymgate_middleware.errors import GatewayError

MAX_PER_TENANT = 20

_EventPattern = Annotated[str, msgspec.Meta(pattern=r"^[a-z_.]*\*?\Z", max_length=64)]


class WebhookFields(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    url: Annotated[str, msgspec.Meta(max_length=2048)]
    # Event types, each of which may end in `*`.
    events: Annotated[list[_EventPattern], msgspec.Meta(min_length=1, max_length=64)] = (
        msgspec.field(default_factory=lambda: ["*"])
    )


class Webhook(msgspec.Struct, kw_only=True):
    id: str
    object: Literal["webhook"] = "webhook"
    tenant_id: str
    url: str
    events: list[str]
    created_at: int


class NewWebhook(Webhook, kw_only=True):
    secret: str


class Delivery(msgspec.Struct, kw_only=True):
    id: Annotated[str, msgspec.Meta(description="The event's id.")]
    object: Literal["delivery"] = "delivery"
    status: Literal["pending", "delivered", "failed"]
    attempts: int
    due_at: float | None
    last_error: str | None


class Webhooks:
    def __init__(self, database: Database, guard: Guard) -> None:
        self._database = database
        self._guard = guard

    async def create(self, tenant: str, fields: WebhookFields) -> NewWebhook:
        _check_events(fields.events)
        secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        target = Target(self._checked(fields.url.strip()), secret)
        hook_id, now = new_id("hook"), int(time.time())
        sealed = self._database.keyring.seal(msgspec.json.encode(target), hook_id.encode())
        insert = webhooks.insert().values(
            id=hook_id, tenant_id=tenant, events=fields.events, target=sealed, created_at=now
        )
        count = sa.select(sa.func.count()).where(webhooks.c.tenant_id == tenant)

        def write(db: sa.Connection) -> sa.Row[Any]:
            row = db.execute(insert.returning(webhooks)).one()
            if db.execute(count).scalar_one() > MAX_PER_TENANT:
                message = f"A tenant may have {MAX_PER_TENANT} webhooks. Delete one first."
                raise GatewayError("conflict", message)
            return row

        try:
            hook = self._webhook(await self._database.run(write))
        except sa.exc.IntegrityError:
            raise no_such_tenant() from None
        return NewWebhook(**msgspec.structs.asdict(hook), secret=secret)

    async def list(self, cursor: Cursor, **having: str) -> Page[Webhook]:
        query = cursor.applied(sa.select(webhooks).filter_by(**having), webhooks.c.id)
        rows = await self._database.run(lambda db: db.execute(query).all())
        return cursor.page([self._webhook(row) for row in rows])

    async def get(self, tenant: str, hook_id: str) -> Webhook:
        if hook_id.isprintable():
            page = await self.list(Cursor(1), id=hook_id, tenant_id=tenant)
            if page.data:
                return page.data[0]
        raise GatewayError("resource_not_found", "There is no such webhook.")

    async def delete(self, hook: Webhook) -> None:
        await self._database.run(lambda db: db.execute(webhooks.delete().filter_by(id=hook.id)))

    async def deliveries(self, hook: Webhook, cursor: Cursor) -> Page[Delivery]:
        progress = deliveries.c["status", "attempts", "due_at", "last_error"]
        query = sa.select(deliveries.c.event_id.label("id"), *progress)
        query = cursor.applied(query.filter_by(webhook_id=hook.id), deliveries.c.event_id)
        rows = await self._database.run(lambda db: db.execute(query).all())
        return cursor.page([Delivery(**row._asdict()) for row in rows])

    def target(self, row: sa.Row[Any]) -> Target:
        opened = self._database.keyring.open(row.target, row.id.encode())
        return msgspec.json.decode(opened, type=Target)

    def _webhook(self, row: sa.Row[Any]) -> Webhook:
        return Webhook(
            id=row.id,
            tenant_id=row.tenant_id,
            url=self.target(row).url,
            events=row.events,
            created_at=row.created_at,
        )

    def _checked(self, text: str) -> str:
        try:
            url = yarl.URL(text)
        except ValueError:
            url = yarl.URL()
        if url.scheme not in ("http", "https") or not url.raw_host or not text.isprintable():
            problem = "must start with https:// or http:// and name a host."
        elif url.user or url.password:
            problem = "must not hold a user name or password. Verify the signature instead."
        elif self._guard.rules_out(url.raw_host):
            problem = "is not a public address. The operator can list it in `webhooks.allow`."
        else:
            return text
        raise GatewayError("invalid_request", f"The webhook's URL {problem}", param="url")


def _check_events(patterns: list[str]) -> None:
    for pattern in patterns:
        if not matching(TYPES, pattern):
            message = f"`{pattern}` matches no event. Choose from {', '.join(TYPES)}."
            raise GatewayError("invalid_request", message, param="events")
