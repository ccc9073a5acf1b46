"""The connection to the store, and the threads that wait on it."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from nymgate.config.errors import ConfigError
from nymgate.config.secrets import SECRET_FILE, instance_secret
from nymgate.config.settings import Settings
from nymgate.storage import schema
from nymgate.storage.engines import DATABASE_FILE, Insert, Postgres, Sqlite
from nymgate.storage.migrate import migrate
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.keyring import Keyring

T = TypeVar("T")

_THREADS = 4
_PROBE_SECONDS = 3


class Database:
    """Opening it migrates the store, and checks that the instance secret is the store's own.

    Slow work is left to finish. Only a probe that gets no answer shows that the store hangs: then
    all work is cut off, and new work is refused until a probe returns.
    """

    def __init__(self, settings: Settings) -> None:
        with opening(settings) as kind, kind.engine.begin() as connection:
            kind.keep_others_out(connection)
            migrate(connection, kind.setting)
            self.keyring = open_keyring(connection, settings.data_path)
        self.kind = kind
        self._threads = ThreadPoolExecutor(_THREADS, "store")
        self._probe_thread = ThreadPoolExecutor(1, "store-probe")
        self._hanging = False
        self._in_use: set[Any] = set()
        self._in_use_lock = threading.Lock()

    async def run(self, work: Callable[[sa.Connection], T]) -> T:
        """Run `work` in one transaction."""
        if self._hanging:
            raise _unavailable()
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, work)

    async def probe(self, work: Callable[[sa.Connection], T]) -> T:
        """As `run`, for work so small that only a store that hangs takes long over it."""
        job = self._probe_thread.submit(self._transact, work)
        answer = asyncio.wrap_future(job)
        try:
            await asyncio.wait([answer], timeout=_PROBE_SECONDS)
        finally:
            answer.cancel()
        # The job is asked, since a busy event loop may not have heard of its end.
        if not job.done() or job.cancelled():
            self._cut_off()
            raise _unavailable()
        self._hanging = False
        return job.result()

    def insert(self, table: sa.Table) -> Insert:
        """An insert that can say what to do on a conflict."""
        return self.kind.insert(table)

    def upsert(self, table: sa.Table, **values: object) -> Insert:
        """An insert that overwrites the row with the same primary key."""
        others = {name: value for name, value in values.items() if not table.c[name].primary_key}
        insert = self.insert(table).values(values)
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)

    def close(self) -> None:
        self._cut_off()
        self._threads.shutdown()
        self._probe_thread.shutdown(cancel_futures=True)
        self.kind.engine.dispose()

    def _cut_off(self) -> None:
        with self._in_use_lock:
            self._hanging = True
            for driver_connection in self._in_use:
                self.kind.interrupt(driver_connection)

    def _run(self, work: Callable[[sa.Connection], T]) -> T:
        if self._hanging:
            raise _unavailable()
        return self._transact(work)

    def _transact(self, work: Callable[[sa.Connection], T]) -> T:
        try:
            with self.kind.engine.connect() as connection:
                driver_connection = connection.connection.driver_connection
                with self._in_use_lock:
                    self._in_use.add(driver_connection)
                try:
                    with connection.begin():
                        return work(connection)
                finally:
                    with self._in_use_lock:
                        self._in_use.discard(driver_connection)
        except (sa.exc.OperationalError, sa.exc.InterfaceError) as error:
            raise _unavailable() from error


@contextlib.contextmanager
def opening(settings: Settings) -> Iterator[Sqlite | Postgres]:
    """Any failure of the store within names the setting to check."""
    folder = settings.data_path
    url = settings.storage.database_url
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        kind = Sqlite(folder / DATABASE_FILE) if url is None else Postgres(url)
        yield kind
    except OSError as error:
        raise ConfigError("data_dir", f"cannot use {folder}: {error.strerror}.") from None
    except sa.exc.DBAPIError as error:
        reason = str(error.orig).partition("\n")[0]
        raise ConfigError(kind.setting, f"cannot use {kind.place}: {reason}.") from None


def _unavailable() -> GatewayError:
    return GatewayError("service_unavailable", "The store does not answer.")


def open_keyring(connection: sa.Connection, folder: Path) -> Keyring:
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
            f"{folder / SECRET_FILE} back and unset the variable. Every replica needs the same "
            "secret: one that was started without the variable keeps it in its `data_dir`.",
        )
    return keyring
