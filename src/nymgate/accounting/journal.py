"""Usage rows on the local disk, from the end of their call until the store has them.

Each process appends to numbered segments of its own and locks a file beside them. A journal whose
lock can be taken belongs to a process that has died, and whoever takes it stores what is left.
"""

import contextlib
import fcntl
import itertools
import os
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from pathlib import Path

import msgspec
import structlog

from nymgate_middleware.meter.row import Row

_BATCH = 2000
_SORTED_LINES = 24_000
# Marks a row that counts only if no other follows for its call.
_PRESUMED = b"?"

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Row).decode

Store = Callable[[list[Row]], Awaitable[None]]


class Journal:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder = folder
        self._name = secrets.token_hex(8)
        # Locked before it has the name that others look for.
        self._lock = _open(folder / f"{self._name}.new")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        (folder / f"{self._name}.new").rename(folder / f"{self._name}.lock")

        self._numbers = itertools.count()
        self._path = self._next_path()
        self._file = _open(self._path)
        self._has_rows = False
        self._sealed: list[Path] = []
        self._presumed: dict[str, bytes] = {}
        # Rows that the disk refused.
        self._spilled: list[Row] = []

    def append(self, row: Row) -> None:
        self._presumed.pop(row.id, None)
        # The line break comes first, so that a torn line cannot spoil the next.
        if self._write(b"\n" + _encode(row)):
            self._has_rows = True
            return
        if not self._spilled:
            structlog.get_logger().error("the usage journal cannot be written: free some space")
        self._spilled.append(row)

    def presume(self, row: Row) -> None:
        line = self._presumed[row.id] = b"\n" + _PRESUMED + _encode(row)
        self._write(line)

    async def drain(self, store: Store) -> None:
        """Store every row appended so far. After a failure some are offered again."""
        while batch := self._spilled[:_BATCH]:
            await store(batch)
            del self._spilled[: len(batch)]
        # During an outage this fails first, so segments do not pile up.
        await self._drain_sealed(store)
        if self._has_rows:
            self._seal()
            await self._drain_sealed(store)

    async def recover(self, store: Store) -> None:
        """Store what dead processes left, and the presumed rows of calls that died with them."""
        for lock_path in self._folder.glob("*.lock"):
            if lock_path.stem == self._name:
                continue
            with contextlib.suppress(BlockingIOError, FileNotFoundError), lock_path.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                segments = sorted(self._folder.glob(f"{lock_path.stem}-*.jsonl"))
                presumed: dict[str, Row] = {}
                for path in segments:
                    await _store_all(store, _rows(path, presumed))
                await _store_all(store, presumed.values())
                for path in [*segments, lock_path]:
                    path.unlink()

    def close(self) -> None:
        """Whatever could not be stored stays for the next process."""
        os.close(self._file)
        if not (self._has_rows or self._sealed or self._presumed):
            self._path.unlink(missing_ok=True)
            (self._folder / f"{self._name}.lock").unlink(missing_ok=True)
        os.close(self._lock)

    def _write(self, data: bytes) -> bool:
        try:
            return os.write(self._file, data) == len(data)
        except OSError:
            return False

    def _seal(self) -> None:
        path = self._next_path()
        file = _open(path)
        os.close(self._file)
        self._sealed.append(self._path)
        self._path, self._file, self._has_rows = path, file, False
        self._write(b"".join(self._presumed.values()))

    async def _drain_sealed(self, store: Store) -> None:
        while self._sealed:
            with contextlib.suppress(FileNotFoundError):
                await _store_all(store, _rows(self._sealed[0]))
            self._sealed.pop(0).unlink(missing_ok=True)

    def _next_path(self) -> Path:
        return self._folder / f"{self._name}-{next(self._numbers):012}.jsonl"


def _open(path: Path) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def _rows(path: Path, presumed: dict[str, Row] | None = None) -> Iterator[Row]:
    """The rows of a segment. `presumed` collects those that no row has followed yet."""
    for line in _by_tenant(path, with_presumed=presumed is not None):
        try:
            row = _decode(line.removeprefix(_PRESUMED))
        except (msgspec.DecodeError, UnicodeDecodeError):
            # Empty, or torn by a crash before its answer could leave.
            continue
        if presumed is not None and line.startswith(_PRESUMED):
            presumed[row.id] = row
            continue
        if presumed:
            presumed.pop(row.id, None)
        yield row


def _by_tenant(path: Path, *, with_presumed: bool) -> Iterator[bytes]:
    """So that a batch updates the totals of few tenants. One call's lines keep their order."""
    with path.open("rb") as file:
        wanted = (line for line in file if with_presumed or not line.startswith(_PRESUMED))
        while lines := list(itertools.islice(wanted, _SORTED_LINES)):
            tenants: defaultdict[bytes, list[bytes]] = defaultdict(list)
            for line in lines:
                # A row begins with its time, its id and its tenant.
                tenants[b"".join(line.split(b",", 3)[2:3])].append(line)
            yield from itertools.chain.from_iterable(tenants.values())


async def _store_all(store: Store, rows: Iterable[Row]) -> None:
    rest = iter(rows)
    while batch := list(itertools.islice(rest, _BATCH)):
        await store(batch)
