"""Writes and restores the archive: the store as a SQLite file, the usage journal and the secret."""

import contextlib
import gzip
import os
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from nymgate.accounting.service import JOURNAL_FOLDER
from nymgate.backup.tables import copy_tables
from nymgate.config.errors import ConfigError
from nymgate.config.secrets import SECRET_FILE, instance_secret, write_secret
from nymgate.config.settings import Settings
from nymgate.storage.database import open_keyring, opening
from nymgate.storage.engines import DATABASE_FILE, Sqlite
from nymgate.storage.migrate import migrate, revision_of

_MEMBER = re.compile(rf"{re.escape(DATABASE_FILE)}|{SECRET_FILE}|{JOURNAL_FOLDER}/\w[\w.-]*")


def back_up(settings: Settings, path: Path, *, with_secret: bool) -> None:
    """Only reads the store, and leaves it at its revision."""
    folder = settings.data_path
    if path.exists():
        raise ConfigError(str(path), "exists already. Choose another name.")
    if settings.storage.database_url is None and not (folder / DATABASE_FILE).exists():
        raise ConfigError("data_dir", f"{folder} holds no store. Give the gateway's `--config`.")
    with _scratch_beside(path) as scratch:
        # The journal first: a row that leaves it meanwhile is in the store by then.
        _copy_files(folder / JOURNAL_FOLDER, scratch / JOURNAL_FOLDER)
        with opening(settings) as kind, kind.engine.begin() as source:
            kind.hold_snapshot(source)
            if not (revision := revision_of(source, kind.setting)):
                raise ConfigError(kind.setting, f"{kind.place} holds no store.")
            if with_secret:
                open_keyring(source, folder)
                write_secret(scratch, instance_secret(folder, create=False) or b"")
            with _snapshot(scratch) as snapshot:
                migrate(snapshot, kind.setting, revision)
                copy_tables(source, snapshot)
        _pack(scratch, path)


def restore(settings: Settings, path: Path) -> None:
    """Into a database that holds no store, in one transaction."""
    folder = settings.data_path
    with opening(settings) as kind, _scratch_beside(folder / DATABASE_FILE) as scratch:
        _unpack(path, scratch)
        with _snapshot(scratch) as snapshot, kind.engine.begin() as target:
            kind.keep_others_out(target)
            if revision_of(target, kind.setting):
                raise ConfigError(
                    kind.setting,
                    f"{kind.place} holds a store already, and a restore overwrites nothing. "
                    "Name a new one.",
                )
            migrate(snapshot, str(path))
            secret_at_hand = instance_secret(folder, create=False)
            open_keyring(snapshot, folder if secret_at_hand else scratch)
            migrate(target, kind.setting)
            copy_tables(snapshot, target)
            _copy_files(scratch / JOURNAL_FOLDER, folder / JOURNAL_FOLDER)
            if not secret_at_hand:
                write_secret(folder, (scratch / SECRET_FILE).read_bytes().strip())


@contextlib.contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    """On the disk that was chosen for the data, where the temporary folder may be small."""
    try:
        with tempfile.TemporaryDirectory(prefix=".nymgate-", dir=path.parent) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise ConfigError(str(path), f"cannot be written: {error.strerror}.") from None


@contextlib.contextmanager
def _snapshot(scratch: Path) -> Iterator[sa.Connection]:
    engine = Sqlite(scratch / DATABASE_FILE).engine
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def _copy_files(source: Path, target: Path) -> None:
    target.mkdir(mode=0o700, exist_ok=True)
    for file in source.glob("*"):
        # A running gateway removes what it has stored.
        with contextlib.suppress(FileNotFoundError):
            if not (target / file.name).exists():
                shutil.copyfile(file, target / file.name)


def _pack(scratch: Path, path: Path) -> None:
    """The file is private, and has its name only once it is whole."""
    members, draft = sorted(scratch.iterdir()), scratch / "archive"
    draft.touch(0o600)
    with draft.open("wb") as file:
        with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
            for member in members:
                archive.add(member, member.name)
        file.flush()
        os.fsync(file.fileno())
    # Fails if another backup has taken the name meanwhile.
    path.touch(exist_ok=False)
    draft.replace(path)


def _unpack(path: Path, scratch: Path) -> None:
    try:
        with gzip.open(path) as stream:
            with tarfile.open(fileobj=stream, mode="r|") as archive:
                for member in archive:
                    if member.isfile() and _MEMBER.fullmatch(member.name):
                        # Its owner and mode are ours to choose.
                        archive.extract(member, scratch, set_attrs=False)
            # The checksum stands at the very end.
            stream.read()
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
        raise ConfigError(str(path), "is damaged, or is not a Nymgate backup.") from None
    except OSError as error:
        raise ConfigError(str(path), f"cannot be unpacked: {error.strerror}.") from None
    if not (scratch / DATABASE_FILE).exists():
        raise ConfigError(str(path), "is not a Nymgate backup: it holds no store.")
