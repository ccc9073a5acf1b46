"""Migrates the store in a short-lived process, so that Alembic's 9 MB do not stay in a server's."""

import subprocess
import sys

import msgspec

from nymgate.config.settings import Settings
from nymgate.storage.database import Database, opening
from nymgate.storage.migrate import REVISIONS, revision_of


def prepare_store(settings: Settings) -> None:
    """If this fails, so does opening the store, which then says why."""
    with opening(settings) as kind, kind.engine.connect() as connection:
        current = revision_of(connection, kind.setting)
    kind.engine.dispose()
    if current != REVISIONS[-1]:
        command = [sys.executable, "-P", "-m", __name__]
        subprocess.run(command, input=msgspec.json.encode(settings), capture_output=True)


if __name__ == "__main__":
    Database(msgspec.json.decode(sys.stdin.buffer.read(), type=Settings)).close()
