"""The journal and the store, in the test's own process."""

import asyncio
import calendar
import contextlib
import random

import msgspec
import pytest

from nymgate.accounting import writing
from nymgate.accounting.journal import Journal
from nymgate.accounting.reports import Reports
from nymgate.storage.pages import Cursor
from nymgate.storage.store import Store
from nymgate_middleware.budget.ledger import Spender
from nymgate_middleware.budget.windows import DAY, end_of, start_of
from nymgate_middleware.meter.row import Row
from tests.support.backends import each_database

LEAP_DAY = calendar.timegm((2028, 2, 29, 0, 0, 0))


def row(name, at=LEAP_DAY * 1000, **fields):
    return Row(at, name, "ten", "key", None, None, None, None, "/v1/embeddings", "p", "m", **fields)


def stored_by(work):
    stored = []

    async def store(rows):
        stored.extend(rows)

    asyncio.run(work(store))
    return stored


@pytest.fixture
def database(backend):
    with contextlib.closing(Store(backend.settings())) as store:
        yield store.database


def test_a_journal_cut_at_any_byte_gives_the_rows_that_were_whole(tmp_path):
    journal = Journal(tmp_path)
    journal.presume(row("a", estimated=True))
    journal.presume(row("b", estimated=True))
    journal.append(row("a", redacted="é"))
    journal.close()
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    [segment] = tmp_path.glob("*.jsonl")
    reader, outcomes = Journal(tmp_path), []
    for length in range(len(files[segment]) + 1):
        for path, content in files.items():
            path.write_bytes(content[:length])
        found = [(each.id, each.estimated) for each in stored_by(reader.recover)]
        outcomes += [found] if found not in outcomes else []
    assert outcomes == [[], [("a", True)], [("a", True), ("b", True)], [("a", False), ("b", True)]]


def test_a_living_journal_is_left_alone_and_carries_its_holds_forward(tmp_path):
    living, other = Journal(tmp_path), Journal(tmp_path)
    living.presume(row("slow"))
    living.append(row("done"))
    assert stored_by(other.recover) == []
    assert stored_by(living.drain) == [row("done")]
    living.close()
    assert stored_by(other.recover) == [row("slow")]
    other.close()
    assert not list(tmp_path.iterdir())


@each_database
def test_totals_equal_the_rows_however_often_they_are_replayed(database):
    chance, final, offers = random.Random(5), [], []
    for number in range(300):
        at = LEAP_DAY * 1000 + chance.randrange(-2, 2) * DAY * 1000 + chance.choice([-1, 0, 5])
        counts = {"prompt_tokens": chance.randrange(999), "nanodollars": chance.randrange(10**12)}
        final.append(row(f"req_{number}", at, **counts))
        offers += [final[-1]] * chance.randint(1, 3)
        offers += [row(f"req_{number}", at, estimated=True, nanodollars=7)] * chance.randint(0, 2)
    chance.shuffle(offers)

    async def check():
        for start in range(0, len(offers), 70):
            await writing.write(database, offers[start : start + 70])
        reports = Reports(database)
        assert len((await reports.requests("ten", Cursor(1000))).data) == 300
        for window in ("day", "month"):
            for now in (LEAP_DAY - 1, LEAP_DAY, LEAP_DAY + DAY):
                totals = await reports.summary(Spender("ten"), "tenant", window, now, ())
                inside = [r for r in final if totals.since <= r.at / 1000 < totals.until]
                assert totals.cost_nanodollars == sum(r.nanodollars for r in inside)
                assert (totals.requests, totals.estimated_requests) == (len(inside), 0)

    asyncio.run(check())


@each_database
def test_retention_removes_old_rows_and_keeps_this_months_total(database):
    async def check():
        days_ago = (90, 10, 0)
        await writing.write(
            database, [row(f"req_{n}", (LEAP_DAY - n * DAY) * 1000) for n in days_ago]
        )
        await writing.purge(database, LEAP_DAY - DAY)
        reports = Reports(database)
        assert [r.id for r in (await reports.requests(None, Cursor())).data] == ["req_0"]
        assert (
            await reports.summary(Spender("ten"), "tenant", "month", LEAP_DAY, ())
        ).requests == 2
        assert await reports.tenants("month", LEAP_DAY - 90 * DAY) == []

    asyncio.run(check())


def test_windows_are_utc_calendar_days_and_months():
    february, march = (calendar.timegm((2028, month, 1, 0, 0, 0)) for month in (2, 3))
    assert (start_of("month", march - 1), end_of("month", march - 1)) == (february, march)
    assert (start_of("day", march - 1), end_of("day", march - 1)) == (LEAP_DAY, march)
    assert start_of("month", march) == start_of("day", march) == march


def test_a_batch_holds_few_tenants_however_their_calls_were_mixed(tmp_path):
    journal, tenants = Journal(tmp_path), []
    for number in range(10_000):
        journal.append(msgspec.structs.replace(row(f"req_{number}"), tenant_id=f"t{number % 500}"))

    async def store(rows):
        tenants.append(len({each.tenant_id for each in rows}))

    asyncio.run(journal.drain(store))
    journal.close()
    assert tenants == [100] * 5
