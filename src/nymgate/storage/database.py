"""The connection to the store, and the threads that wait on it."""

import asyncio
import os
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite

from nymgate.config.errors import ConfigError
from nymgate.config.secrets import SECRET_FILE, instance_secret
from nymgate.config.settings import Settings
from nymgate.storage import schema
from nymgate.storage.migrate import migrate
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.keyring import Keyring

T = TypeVar("T")

DATABASE_FILE = "nymgate.db"
_THREADS = 4


class Database:
    """Opening it migrates the store, and checks that the instance secret is the store's own."""

    def __init__(self, settings: Settings) -> None:
        folder = Path(settings.data_dir).expanduser()
        path = folder / DATABASE_FILE
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._engine = sa.create_engine(
                sa.URL.create("sqlite", database=str(path)),
                connect_args={"timeout": 30},
                hide_parameters=True,
            )
            sa.event.listen(self._engine, "connect", _configure_sqlite)
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                migrate(connection)
                self.keyring = _keyring(connection, folder)
        except OSError as error:
            raise ConfigError("data_dir", f"cannot use {folder}: {error.strerror}.") from None
        except sa.exc.DBAPIError as error:
            raise ConfigError("data_dir", f"cannot open {path}: {error.orig}.") from None
        self._threads = ThreadPoolExecutor(_THREADS, "store")

    async def run(self, work: Callable[[sa.Connection], T]) -> T:
        """Run `work` in one transaction."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, work)

    def insert(self, table: sa.Table) -> sqlite.Insert:
        """An insert that can say what to do on a conflict."""
        return sqlite.insert(table)

    def close(self) -> None:
        self._threads.shutdown()
        self._engine.dispose()

    def _run(self, work: Callable[[sa.Connection], T]) -> T:
        try:
            with self._engine.begin() as connection:
                return work(connection)
        except sa.exc.OperationalError as error:
            raise GatewayError("service_unavailable", "The store does not answer.") from error


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _keyring(connection: sa.Connection, folder: Path) -> Keyring:
    meta = schema.meta
    stored = connection.scalar(sa.select(meta.c.value).where(meta.c.name == "secret_check"))
    secret = instance_secret(folder, create=stored is None)
    keyring = Keyring(secret or b"")
    check = keyring.key("check").hex()
    if stored is None:
        connection.execute(meta.insert().values(name="secret_check", value=check))
    elif stored != check:
        raise ConfigError(
            "NYMGATE_SECRET",
            "this store was made with another secret. Set the variable to that one, or put "
            f"{folder / SECRET_FILE} back and unset the variable.",
        )
    return keyring
