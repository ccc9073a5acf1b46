"""Starting a budget's counter, in the test's own process."""

import asyncio
import contextlib
import time

import pytest

from nymgate.accounting.books import Books
from nymgate.accounting.journal import Journal
from nymgate.accounting.local_ledger import LocalLedger
from nymgate.accounting.reports import Reports
from nymgate.accounting.tallies import Tallies
from nymgate.storage.pages import Cursor
from nymgate.storage.store import Store
from nymgate_middleware.budget.caps import NOTHING
from nymgate_middleware.budget.ledger import Hold, Spender
from nymgate_middleware.meter.row import Row
from nymgate_middleware.metrics import Metrics
from tests.support.backends import each_database

NOW = int(time.time())


def row(spender):
    tenant, key, user = spender
    return Row(NOW * 1000, f"req_{key}", tenant, key, user, None, None, None, "/v1/x", "p", "m")


@pytest.fixture
def books(backend, tmp_path):
    with (
        contextlib.closing(Store(backend.settings())) as store,
        contextlib.closing(Journal(tmp_path / "journal")) as journal,
    ):
        books = Books(store.database, journal, Tallies(Metrics(), ()), None, None, 0)
        books.counters = LocalLedger(books.load, lambda row: None)
        yield books


async def requests_of(books, spender, holder):
    hold = Hold("hold", NOTHING, NOTHING, row(spender))
    accounts = [spender.account(holder, "day", NOW)]
    _, [balance] = await books.counters.reserve(accounts, (), lambda balances: hold)
    return balance.spent[0]


@each_database
@pytest.mark.parametrize(
    ("holder", "user"), [("tenant", None), ("key", None), ("user", None), ("user", "u")]
)
def test_a_counter_waits_for_the_journal_only_if_its_own_rows_are_there(books, holder, user):
    spender = Spender("ten", "key", user)

    async def check():
        books.record(row(spender))
        assert await requests_of(books, Spender("other", "another", user and "v"), holder) == 0
        assert (await Reports(books.database).requests(None, Cursor())).data == []
        assert await requests_of(books, spender, holder) == 1

    asyncio.run(check())


@each_database
def test_counters_that_start_together_each_get_their_own_total(books):
    spenders = [Spender("ten", f"key_{number}") for number in range(120)]

    async def check():
        for spender in spenders[::3]:
            books.record(row(spender))
        spent = await asyncio.gather(*(requests_of(books, each, "key") for each in spenders))
        assert spent == [1, 0, 0] * 40

    asyncio.run(check())
