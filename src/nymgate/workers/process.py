"""A worker, as its parent sees it."""

import asyncio
import contextlib
import json
import socket
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass

import msgspec

from nymgate.config.errors import ConfigError
from nymgate.workers.orders import Orders


@dataclass(eq=False)
class Worker:
    process: asyncio.subprocess.Process
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def booted(self) -> None:
        """Raises the error that stopped the worker, if one did."""
        with contextlib.suppress(ConnectionError):
            if report := await self.reader.readline():
                if problem := json.loads(report):
                    raise ConfigError(*problem)
                return
        status = await self.process.wait()
        raise ConfigError("server.workers", f"a worker ended as it started, with status {status}.")

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.send_signal(number)


@contextlib.asynccontextmanager
async def spawned(orders: Orders) -> AsyncIterator[Worker]:
    """A fresh interpreter: a fork would share the parent's threads and half-held locks."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "nymgate.cli.worker"),
            stdin=theirs.fileno(),
            pass_fds=[orders.listener],
        )
    reader, writer = await asyncio.open_connection(sock=ours)
    writer.write(msgspec.json.encode(orders) + b"\n")
    try:
        yield Worker(process, reader, writer)
    finally:
        # One that still runs here has never served, so it has nothing to save.
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        writer.close()
