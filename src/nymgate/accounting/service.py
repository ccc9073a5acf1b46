"""Starts accounting, with counters in the process or in Redis."""

import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nymgate.accounting import writing
from nymgate.accounting.alerts import QuotaAlerts
from nymgate.accounting.books import TURN_SECONDS, Books
from nymgate.accounting.journal import Journal
from nymgate.accounting.local_gates import LocalGates
from nymgate.accounting.local_ledger import LocalLedger
from nymgate.accounting.reports import Reports
from nymgate.accounting.tallies import Tallies
from nymgate.background import repeating
from nymgate.config.errors import ConfigError
from nymgate.config.settings import Settings
from nymgate.providers.registry import ECHO
from nymgate.storage.database import Database
from nymgate_middleware.budget.layer import Budgets
from nymgate_middleware.budget.windows import DAY, HOUR
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.events import Events
from nymgate_middleware.identity import Identity
from nymgate_middleware.meter.stored import StoredResponses
from nymgate_middleware.meter.users import EndUsers
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.quota.gates import Gates
from nymgate_middleware.quota.limits import Limits
from nymgate_middleware.records import Records

if TYPE_CHECKING:
    from redis.asyncio import Redis

    from nymgate.accounting.redis_gates import RedisGates

JOURNAL_FOLDER = "journal"
_TURNS_A_LEASE = 6


@dataclass
class Accounting:
    books: Books
    budgets: Budgets
    gates: Gates
    default_limits: Limits

    async def reports(self) -> Reports:
        """They include every call that this process has answered."""
        await self.books.flush()
        return Reports(self.books.database)

    def limits_of(self, identity: Identity) -> dict[str, Limits]:
        """Both bind a caller at once."""
        allowance = identity.allowance
        tenant = allowance.tenant_limits.over(self.default_limits)
        return {"tenant": tenant, "key": allowance.key_limits}


@contextlib.asynccontextmanager
async def accounting(
    settings: Settings,
    database: Database,
    redis: "Redis | None",
    records: Records,
    events: Events,
    metrics: Metrics,
) -> AsyncIterator[Accounting]:
    keyring, budgets = database.keyring, settings.budgets
    journal = _open_journal(settings.data_path / JOURNAL_FOLDER)
    users, stored = EndUsers(keyring), StoredResponses(records, keyring)
    tallies = Tallies(metrics, {ECHO, *settings.providers})
    books = Books(database, journal, tallies, users, stored, budgets.output_tokens)
    alerts = QuotaAlerts(database, events, metrics)
    gates = _connect_counters(books, redis, budgets.lease_seconds)

    async def purge() -> None:
        await writing.purge(database, int(time.time()) - settings.usage.retention_days * DAY)
        await alerts.purge()

    async def wind_up() -> None:
        with contextlib.suppress(GatewayError):
            await books.flush()
        await alerts.flush()

    async with contextlib.AsyncExitStack() as stack:
        stack.callback(journal.close)
        stack.push_async_callback(wind_up)
        await books.recover()
        turn = budgets.lease_seconds / _TURNS_A_LEASE
        for seconds, work in (
            (TURN_SECONDS, books.flush_if_due),
            (turn, books.recover),
            (turn, books.counters.maintain),
            (turn, gates.maintain),
            (turn, alerts.maintain),
            (HOUR / 6, purge),
        ):
            await stack.enter_async_context(repeating(seconds, work))
        budget = Budgets(books.counters, alerts, budgets.output_tokens, metrics)
        yield Accounting(books, budget, gates, settings.limits)


def _open_journal(folder: Path) -> Journal:
    try:
        return Journal(folder)
    except OSError as error:
        raise ConfigError("data_dir", f"cannot use {folder}: {error.strerror}.") from None


def _connect_counters(
    books: Books, redis: "Redis | None", lease_seconds: float
) -> "LocalGates | RedisGates":
    if redis is None:
        books.counters = LocalLedger(books.load, books.journal.presume)
        return LocalGates()
    from nymgate.accounting.redis_gates import RedisGates
    from nymgate.accounting.redis_ledger import RedisLedger

    # Two installations on one Redis must not charge each other's expired holds.
    prefix = f"nymgate:{books.database.keyring.key('counters').hex()[:8]}:"
    books.counters = RedisLedger(redis, prefix, lease_seconds, books.load, books.charge)
    return RedisGates(redis, prefix, lease_seconds)
