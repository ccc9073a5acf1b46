"""All that differs between SQLite and PostgreSQL."""

import contextlib
import os
import socket
import sqlite3
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from nymgate.storage.settings import server_url

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

Insert: TypeAlias = "sqlite.Insert | postgresql.Insert"

DATABASE_FILE = "nymgate.db"
_CONNECT_SECONDS = 5
# Any number will do, as long as every version of the gateway takes the same one.
_ADVISORY_LOCK = int.from_bytes(b"nymgate")


class Sqlite:
    setting = "data_dir"

    def __init__(self, path: Path) -> None:
        self.place = str(path)
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 30},
            hide_parameters=True,
            # Each connection in use has a cache of pages, which another's write empties.
            pool_use_lifo=True,
        )
        sa.event.listen(self.engine, "connect", _configure_sqlite)

    def keep_others_out(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def hold_snapshot(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def insert(self, table: sa.Table) -> Insert:
        return sqlite.insert(table)

    def interrupt(self, driver_connection: Any) -> None:
        with contextlib.suppress(sqlite3.Error):
            driver_connection.interrupt()


class Postgres:
    setting = "storage.database_url"

    def __init__(self, given: str) -> None:
        schemes = ("postgresql", "postgres", "postgresql+psycopg")
        url = sa.make_url(server_url(given, self.setting, schemes))
        defaults = {"connect_timeout": str(_CONNECT_SECONDS), "application_name": "nymgate"}
        url = url.set(drivername="postgresql+psycopg", query={**defaults, **url.query})
        self.place = f"the database {url.database or url.username}"
        self.engine = sa.create_engine(url, hide_parameters=True, use_native_hstore=False)

    def keep_others_out(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))

    def hold_snapshot(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def insert(self, table: sa.Table) -> Insert:
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    def interrupt(self, driver_connection: Any) -> None:
        import psycopg

        # A request to cancel would wait for the same silent server.
        with (
            contextlib.suppress(OSError, psycopg.Error),
            socket.socket(fileno=os.dup(driver_connection.fileno())) as wire,
        ):
            wire.shutdown(socket.SHUT_RDWR)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    _use_wal(connection)
    for pragma in ("synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _use_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for this lock, so of two processes that open a new store one fails."""
    deadline = time.monotonic() + _CONNECT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
