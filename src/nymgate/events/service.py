"""Starts the event log."""

import contextlib
import time
from collections.abc import AsyncIterator

from nymgate.config.settings import Settings
from nymgate.events.log import EventLog
from nymgate.events.tables import events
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
