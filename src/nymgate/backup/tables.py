"""Copies a store into another, of either kind."""

import sqlalchemy as sa

_ROWS_AT_ONCE = 5000


def copy_tables(source: sa.Connection, target: sa.Connection) -> None:
    """The target must be freshly migrated, to the source's revision."""
    # Read from the databases, since they may be older than this version's declarations.
    theirs, ours = sa.MetaData(), sa.MetaData()
    ours.reflect(target)
    theirs.reflect(source, only=list(ours.tables))
    for table in reversed(ours.sorted_tables):
        target.execute(table.delete())
    for table in ours.sorted_tables:
        for column in table.columns:
            if isinstance(column.type, sa.JSON):
                column.type.none_as_null = bool(column.nullable)
        query = sa.select(theirs.tables[table.name]).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
