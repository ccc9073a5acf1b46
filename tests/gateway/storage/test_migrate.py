import contextlib
import sqlite3
import subprocess
import sys
import threading

import msgspec
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import nymgate.app  # noqa: F401  (every feature adds its tables as it is imported)
from nymgate.config.errors import ConfigError
from nymgate.config.settings import Settings
from nymgate.storage import schema
from nymgate.storage.database import Database
from tests.support.backends import each_database

# Each loads what it needs and then waits, so that all reach the empty store in the same instant.
RACER = """
import sys, alembic.command, msgspec, psycopg
from nymgate.storage.database import Database, Settings
settings = msgspec.json.decode(sys.argv[1], type=Settings)
print(flush=True)
sys.stdin.read()
Database(settings).close()
"""


@each_database
def test_migrations_give_exactly_the_declared_tables(backend):
    database = Database(backend.settings())
    with contextlib.closing(database), database.kind.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, schema.metadata) == []


@each_database
def test_processes_may_migrate_at_once(backend):
    command = [sys.executable, "-c", RACER, msgspec.json.encode(backend.settings())]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    racers = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    assert [(racer.stderr.read(), racer.wait()) for racer in racers] == [(b"", 0)] * 3


@each_database
def test_a_store_from_a_newer_version_is_refused(backend):
    database = Database(backend.settings())
    with contextlib.closing(database), database.kind.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ConfigError, match="a newer Nymgate"):
        Database(backend.settings())


def test_a_new_store_opens_while_another_process_is_writing_to_it(tmp_path):
    other = sqlite3.connect(tmp_path / "nymgate.db", check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, other.close).start()

    database = Database(Settings(data_dir=str(tmp_path)))

    with contextlib.closing(database), database.kind.engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
