"""Many rows to a statement, as the driver takes them: Core would triple the cost of a row."""

import itertools
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

_MOST_ROWS, _FEW_ROWS = 64, 16
# A connection keeps each statement compiled, so one with more values comes in those sizes alone.
_FEW_VALUES = 400

Rows = Sequence[Sequence[Any]]


def insert(db: sa.Connection, table: sa.Table, rows: Rows, on_conflict: str = "") -> None:
    """Each row has all of the table's columns."""
    _with_values(db, f"INSERT INTO {table.name} ({_names(table.columns)})", rows, on_conflict)


def look_up(db: sa.Connection, table: sa.Table, keys: Rows, columns: Sequence[str]) -> Rows:
    """For each of these primary keys that is there: the key's parts, and then the columns."""
    key = table.primary_key.columns
    same = " AND ".join(f"found.{column.name} = wanted.{column.name}" for column in key)
    # SQLite would scan the table for `(a, b) IN (...)`. It joins in the order of a CROSS JOIN.
    select = f"SELECT wanted.*, {', '.join(columns)} FROM wanted CROSS JOIN {table.name} AS found"
    return _with_values(db, f"WITH wanted ({_names(key)}) AS (", keys, f") {select} WHERE {same}")


def _names(columns: sa.ColumnCollection[str, Any]) -> str:
    return ", ".join(columns.keys())


def _with_values(db: sa.Connection, head: str, rows: Rows, tail: str) -> Rows:
    mark = "?" if db.dialect.paramstyle == "qmark" else "%s"
    returned: list[Sequence[Any]] = []
    at = 0
    while at < len(rows):
        size = min(len(rows) - at, _MOST_ROWS)
        if _FEW_ROWS < size < _MOST_ROWS and size * len(rows[at]) > _FEW_VALUES:
            size = _FEW_ROWS
        some, at = rows[at : at + size], at + size
        one = f"({','.join([mark] * len(some[0]))})"
        statement = f"{head} VALUES {','.join([one] * len(some))} {tail}"
        result = db.exec_driver_sql(statement, tuple(itertools.chain.from_iterable(some)))
        if result.returns_rows:
            returned += result.all()
    return returned
