"""Writes usage rows and their totals together, each row exactly once."""

import itertools
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
import sqlalchemy as sa

from nymgate.accounting.ledgers import Total
from nymgate.accounting.rollup import Measures, roll_up
from nymgate.accounting.tables import ACCOUNT, MEASURES, totals, usage
from nymgate.storage.database import Database
from nymgate_middleware.budget.caps import NOTHING, Amounts
from nymgate_middleware.budget.ledger import Account
from nymgate_middleware.budget.windows import DAY, HOUR
from nymgate_middleware.meter.row import Row

_ROWS_A_STATEMENT = 50
_PURGE_ROWS = 5000
_CAPPED = ("tenant", "key", "user", "unnamed")
_SPENT = ("requests", "prompt_tokens", "completion_tokens", "nanodollars")
_ADD = f"ON CONFLICT ({', '.join(ACCOUNT)}) DO UPDATE SET " + ", ".join(
    f"{name} = {totals.name}.{name} + excluded.{name}" for name in MEASURES
)

_time = attrgetter("at")


async def write(database: Database, rows: list[Row]) -> dict[Account, Total]:
    """Gives the new totals of the accounts that a cap can bind."""
    try:
        return await database.run(lambda db: _add(db, rows, []))
    except sa.exc.IntegrityError:
        return await database.run(lambda db: _merge(db, rows))


def read_totals(db: sa.Connection, accounts: Sequence[Account]) -> dict[Account, Total]:
    found = {}
    for account in accounts:
        row = db.execute(_TOTAL, dict(zip(ACCOUNT, account, strict=True))).first()
        found[account] = Total(_amounts(row) if row else NOTHING)
    return found


_TOTAL = sa.select(*totals.c[_SPENT]).where(*(totals.c[n] == sa.bindparam(n) for n in ACCOUNT))


async def purge(database: Database, before: int) -> None:
    """Totals outlive their rows until their whole window is that old."""
    await _delete(database, usage, usage.c.at < before * 1000)
    for period, longest in (("hour", HOUR), ("day", DAY), ("month", 31 * DAY)):
        ended = (totals.c.start < before - longest) & (totals.c.period == period)
        await _delete(database, totals, ended)


async def _delete(database: Database, table: sa.Table, old: sa.ColumnElement[bool]) -> None:
    some = sa.select(*table.primary_key).where(old).limit(_PURGE_ROWS)
    delete = table.delete().where(old, sa.tuple_(*table.primary_key).in_(some))
    while await database.run(lambda db: db.execute(delete).rowcount):
        pass


def _merge(db: sa.Connection, rows: list[Row]) -> dict[Account, Total]:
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
    changed = _add(db, list(offered.values()), replaced)

    # Whoever stored the others may have died before telling the counters.
    unchanged = [account for account in roll_up(rows) if _is_capped(account)]
    return read_totals(db, [account for account in unchanged if account not in changed]) | changed


def _add(db: sa.Connection, rows: list[Row], replaced: list[Row]) -> dict[Account, Total]:
    _insert(db, usage, [msgspec.structs.astuple(row) for row in sorted(rows, key=_time)])
    changes, refunds = roll_up(rows), {}
    if replaced:
        ids = {row.id for row in replaced}
        actual = roll_up(row for row in rows if row.id in ids)
        for account, estimate in roll_up(replaced).items():
            changes[account] = _less(changes.get(account), estimate)
            refunds[account] = _amounts([-n for n in _less(actual.get(account), estimate)])

    sealed = {row.user_hash: row.user_sealed for row in rows if row.user_hash}
    capped: list[Sequence[Any]] = []
    others: list[Sequence[Any]] = []
    # In one order, so that two writers cannot deadlock.
    for account in sorted(changes):
        user = sealed.get(account[4]) if account[3] == "user" else None
        (capped if _is_capped(account) else others).append((*account, user, *changes[account]))
    _insert(db, totals, others, _ADD)
    returned = _insert(db, totals, capped, f"{_ADD} RETURNING {', '.join(ACCOUNT + _SPENT)}")
    return {row[:5]: Total(_amounts(row[5:]), refunds.get(row[:5], NOTHING)) for row in returned}


def _insert(
    db: sa.Connection, table: sa.Table, rows: list[Any], clause: str = ""
) -> list[tuple[Any, ...]]:
    """Many rows to a statement, as the driver takes them: Core would triple the cost of a row."""
    mark = "?" if db.dialect.paramstyle == "qmark" else "%s"
    one = f"({','.join(mark for _ in table.columns)})"
    head = f"INSERT INTO {table.name} ({', '.join(table.columns.keys())}) VALUES"
    returned: list[tuple[Any, ...]] = []
    for at in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[at : at + _ROWS_A_STATEMENT]
        statement = f"{head} {','.join([one] * len(some))} {clause}"
        result = db.exec_driver_sql(statement, tuple(itertools.chain.from_iterable(some)))
        if result.returns_rows:
            returned += map(tuple, result.all())
    return returned


def _is_capped(account: Account) -> bool:
    _, period, tenant, dimension, _ = account
    return dimension in _CAPPED and period != "hour" and bool(tenant)


def _less(measures: Measures | None, others: Measures) -> Measures:
    return [a - b for a, b in zip(measures or [0] * len(others), others, strict=True)]


def _amounts(measures: Sequence[Any]) -> Amounts:
    return max(measures[0], 0), max(measures[1] + measures[2], 0), max(measures[3], 0)
