"""Starts the event log and the delivery of webhooks."""

import contextlib
import time
from collections.abc import AsyncIterator

from nymgate.background import repeating
from nymgate.config.settings import Settings
from nymgate.events.guard import Guard
from nymgate.events.log import EventLog
from nymgate.events.outbox import POLL_SECONDS, Outbox
from nymgate.events.sender import Sender
from nymgate.events.settings import WebhookSettings
from nymgate.events.tables import events
from nymgate.events.webhooks import Webhooks
from nymgate.storage.backlog import expiring
from nymgate.storage.database import Database


@contextlib.asynccontextmanager
async def event_log(settings: Settings, database: Database) -> AsyncIterator[EventLog]:
    log = EventLog(database)
    lifetime = settings.events.retention_days * 86_400
    async with (
        log.backlog.draining(),
        expiring(database, events, lambda: events.c.created_at < int(time.time()) - lifetime),
    ):
        yield log


@contextlib.asynccontextmanager
async def delivering(settings: WebhookSettings, database: Database) -> AsyncIterator[Webhooks]:
    guard = Guard(settings.allow)
    webhooks = Webhooks(database, guard)
    outbox = Outbox(database, webhooks, Sender(guard, settings.timeout), settings.retry_after)
    async with contextlib.aclosing(outbox), repeating(POLL_SECONDS, outbox.poll):
        yield webhooks
