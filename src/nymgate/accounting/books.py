"""Takes rows from the meter to the store, by way of the journal, and keeps the counters in step."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from nymgate.accounting import writing
from nymgate.accounting.journal import Journal
from nymgate.accounting.ledgers import Counters, Total
from nymgate.accounting.tallies import Tallies
from nymgate.storage.batches import Batches
from nymgate.storage.database import Database
from nymgate_middleware.budget.ledger import Account
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.meter.row import Row
from nymgate_middleware.meter.stored import StoredResponses
from nymgate_middleware.meter.users import EndUsers

TURN_SECONDS = 0.25
_BUSY_ROWS = 100
_TURNS_WHEN_BUSY = 4
# A write updates each active key's totals, at the cost of some ten rows. This many dilute that.
_ROWS_A_KEY = 50
_MOST_TURNS = 20


@dataclass
class Books:
    database: Database
    journal: Journal
    tallies: Tallies
    users: EndUsers
    stored: StoredResponses
    output_tokens: int
    # Set once it is built, as it loads its counters through `load`.
    counters: Counters = field(init=False)
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)
    _recorded: int = 0
    _keys: set[str] = field(default_factory=set)
    _turns: int = 0
    # The tenants, keys and end users with rows that are only in the journal.
    _unstored: set[str | None] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._loads = Batches(self._load)

    def record(self, row: Row) -> None:
        self._append(row)
        self.tallies.add(row)
        self._recorded += 1
        self._keys.add(row.key_id)

    def correct(self, row: Row) -> None:
        self._append(row)

    async def flush_if_due(self) -> None:
        """A busy worker writes less often, and the less the more callers it has."""
        self._turns += 1
        diluted = self._recorded >= _ROWS_A_KEY * len(self._keys)
        turns = _TURNS_WHEN_BUSY if diluted else _MOST_TURNS
        if self._recorded < _BUSY_ROWS or self._turns >= turns:
            self._turns = self._recorded = 0
            self._keys.clear()
            await self.flush()

    async def flush(self) -> None:
        async with self._writing:
            await self._drain()

    async def recover(self) -> None:
        async with self._writing:
            await self.journal.recover(self._store)

    async def charge(self, rows: list[Row]) -> None:
        async with self._writing:
            await self._store(rows)

    async def load(self, accounts: Sequence[Account]) -> None:
        """Start the counters that are missing from all that has been spent in their window."""
        await self._loads.including(accounts)

    async def _load(self, accounts: list[Account]) -> None:
        async with self._writing:
            if missing := await self.counters.missing(accounts):
                if any((name or tenant) in self._unstored for _, _, tenant, _, name in missing):
                    await self._drain()
                spent = await self.database.run(lambda db: writing.read_spent(db, missing))
                totals = {account: Total(amounts) for account, amounts in spent.items()}
                await self.counters.catch_up(totals, create=True)

    def _append(self, row: Row) -> None:
        self.journal.append(row)
        self._unstored.update((row.tenant_id, row.key_id, row.user_hash))

    async def _drain(self) -> None:
        spenders, self._unstored = self._unstored, set()
        try:
            await self.journal.drain(self._store)
        except BaseException:
            self._unstored |= spenders
            raise

    async def _store(self, rows: list[Row]) -> None:
        totals = await writing.write(self.database, rows, self.counters.may_count)
        # The rows are safe, and counters that miss these totals get the next.
        with contextlib.suppress(GatewayError):
            await self.counters.catch_up(totals, create=False)
