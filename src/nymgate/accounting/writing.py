"""Writes usage rows and their totals together, each row exactly once."""

import itertools
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import msgspec
import sqlalchemy as sa

from nymgate.accounting.ledgers import Total
from nymgate.accounting.rollup import Measures, roll_up
from nymgate.accounting.tables import ACCOUNT, MEASURES, totals, usage
from nymgate.storage import backlog, bulk
from nymgate.storage.database import Database
from nymgate_middleware.budget.caps import NOTHING, Amounts
from nymgate_middleware.budget.ledger import Account
from nymgate_middleware.budget.windows import DAY, HOUR
from nymgate_middleware.meter.row import Row

_SPENT = ("requests", "prompt_tokens", "completion_tokens", "nanodollars")
_ADD = f"ON CONFLICT ({', '.join(ACCOUNT)}) DO UPDATE SET " + ", ".join(
    f"{name} = {totals.name}.{name} + excluded.{name}" for name in MEASURES
)

_time = attrgetter("at")


# The accounts that a batch concerns, each with the amounts by which its estimates were too high.
_Refunds = dict[Account, Amounts]


async def write(
    database: Database, rows: list[Row], counted: Callable[[Account], bool] = lambda _: False
) -> dict[Account, Total]:
    """Gives the new totals of the accounts that are `counted`."""

    def reported(db: sa.Connection, refunds: _Refunds) -> dict[Account, Total]:
        spent = read_spent(db, list(filter(counted, refunds)))
        return {account: Total(amounts, refunds[account]) for account, amounts in spent.items()}

    try:
        return await database.run(lambda db: reported(db, _add(db, rows, [])))
    except sa.exc.IntegrityError:
        return await database.run(lambda db: reported(db, _merge(db, rows)))


def read_spent(db: sa.Connection, accounts: Sequence[Account]) -> dict[Account, Amounts]:
    rows = map(tuple, bulk.look_up(db, totals, accounts, _SPENT))
    return dict.fromkeys(accounts, NOTHING) | {row[:5]: _amounts(row[5:]) for row in rows}


async def purge(database: Database, before: int) -> None:
    """Totals outlive their rows until their whole window is that old."""
    await backlog.purge(database, usage, usage.c.at < before * 1000)
    for period, longest in (("hour", HOUR), ("day", DAY), ("month", 31 * DAY)):
        ended = (totals.c.start < before - longest) & (totals.c.period == period)
        await backlog.purge(database, totals, ended)


def _merge(db: sa.Connection, rows: list[Row]) -> _Refunds:
    """For a batch with rows that the store has already. Reported usage replaces an estimate."""
    offered: dict[str, Row] = {}
    for row in rows:
        if row.id not in offered or offered[row.id].estimated:
            offered[row.id] = row
    same_time = usage.c.at.in_({row.at for row in rows})
    replaced = []
    for stored in itertools.starmap(Row, db.execute(sa.select(usage).where(same_time)).all()):
        if stored.id not in offered:
            continue
        delete = usage.delete().filter_by(at=stored.at, id=stored.id, estimated=True)
        if stored.estimated and not offered[stored.id].estimated and db.execute(delete).rowcount:
            replaced.append(stored)
        else:
            del offered[stored.id]
    # Whoever stored the others may have died before telling the counters.
    return dict.fromkeys(roll_up(rows), NOTHING) | _add(db, list(offered.values()), replaced)


def _add(db: sa.Connection, rows: list[Row], replaced: list[Row]) -> _Refunds:
    bulk.insert(db, usage, [msgspec.structs.astuple(row) for row in sorted(rows, key=_time)])
    changes = roll_up(rows)
    refunds = dict.fromkeys(changes, NOTHING)
    if replaced:
        ids = {row.id for row in replaced}
        actual = roll_up(row for row in rows if row.id in ids)
        for account, estimate in roll_up(replaced).items():
            changes[account] = _less(changes.get(account), estimate)
            refunds[account] = _amounts([-n for n in _less(actual.get(account), estimate)])

    sealed = {row.user_hash: row.user_sealed for row in rows if row.user_hash}
    additions = [
        (*account, sealed.get(account[4]) if account[3] == "user" else None, *changes[account])
        # In one order, so that two writers cannot deadlock.
        for account in sorted(changes)
    ]
    bulk.insert(db, totals, additions, _ADD)
    return refunds


def _less(measures: Measures | None, others: Measures) -> Measures:
    return [a - b for a, b in zip(measures or [0] * len(others), others, strict=True)]


def _amounts(measures: Sequence[Any]) -> Amounts:
    return max(measures[0], 0), max(measures[1] + measures[2], 0), max(measures[3], 0)
