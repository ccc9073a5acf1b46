"""Takes rows from the meter to the store, by way of the journal, and keeps the counters in step."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from nymgate.accounting import writing
from nymgate.accounting.journal import Journal
from nymgate.accounting.ledgers import Counters
from nymgate.accounting.tallies import Tallies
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

    def record(self, row: Row) -> None:
        self.journal.append(row)
        self.tallies.add(row)
        self._recorded += 1
        self._keys.add(row.key_id)

    def correct(self, row: Row) -> None:
        self.journal.append(row)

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
            await self.journal.drain(self._store)

    async def recover(self) -> None:
        async with self._writing:
            await self.journal.recover(self._store)

    async def charge(self, rows: list[Row]) -> None:
        async with self._writing:
            await self._store(rows)

    async def load(self, accounts: Sequence[Account]) -> None:
        """Start the counters that are missing from all that has been spent in their window."""
        async with self._writing:
            # A burst of calls waits here for the same counters.
            if missing := await self.counters.missing(accounts):
                await self.journal.drain(self._store)
                totals = await self.database.run(lambda db: writing.read_totals(db, missing))
                await self.counters.catch_up(totals, create=True)

    async def _store(self, rows: list[Row]) -> None:
        totals = await writing.write(self.database, rows)
        # The rows are safe, and counters that miss these totals get the next.
        with contextlib.suppress(GatewayError):
            await self.counters.catch_up(totals, create=False)
