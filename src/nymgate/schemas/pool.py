"""The workers that run callers' schemas, started when first needed."""

import asyncio
import contextlib
import hashlib
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from weakref import WeakValueDictionary

import msgspec
from cachetools import LRUCache

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.structured import NotJson, UnusableSchema

_WORKERS = 4
_READY = b"{}\n"


class _Verdict(msgspec.Struct):
    unusable: str | None = None
    is_json: bool = True
    problems: list[str] = []


class SchemaPool:
    def __init__(self) -> None:
        self._idle: list[Process] = []
        self._free = asyncio.Semaphore(_WORKERS)
        # A tenant has one job under way at most, so its slow schemas hold up only its own calls.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._usable: LRUCache[bytes, bool] = LRUCache(4096)

    async def check(self, tenant: str, schema: bytes) -> None:
        digest = hashlib.blake2b(schema, digest_size=16).digest()
        if not self._usable.get(digest):
            await self._run(tenant, schema, None)
            self._usable[digest] = True

    async def problems(self, tenant: str, schema: bytes, text: str) -> list[str]:
        verdict = await self._run(tenant, schema, text)
        if not verdict.is_json:
            raise NotJson
        return verdict.problems

    async def aclose(self) -> None:
        while self._idle:
            await _stop(self._idle.pop())

    async def _run(self, tenant: str, schema: bytes, text: str | None) -> _Verdict:
        job = msgspec.json.encode([schema.decode(), text]) + b"\n"
        turn = self._turns.setdefault(tenant, asyncio.Lock())
        async with turn, self._free:
            worker = await self._worker()
            line = await _exchange(worker, job)
            if line:
                self._idle.append(worker)
        if not line:
            raise UnusableSchema(
                "checking it takes over a second, or too much memory. Simplify its patterns, and "
                "the `$ref`s that lead to further `$ref`s."
            )
        verdict = msgspec.json.decode(line, type=_Verdict)
        if verdict.unusable:
            raise UnusableSchema(verdict.unusable)
        return verdict

    async def _worker(self) -> Process:
        while self._idle:
            if (worker := self._idle.pop()).returncode is None:
                return worker
        # With -P, no file in the working directory can stand in for a library.
        command = sys.executable, "-P", "-m", "nymgate.schemas.worker"
        with contextlib.suppress(OSError):
            worker = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, limit=2**20
            )
            # A worker that cannot start is not the fault of the caller's schema.
            if await _exchange(worker, b'["true", null]\n') == _READY:
                return worker
        raise GatewayError("service_unavailable", "The JSON schema checker did not start.")


async def _exchange(worker: Process, job: bytes) -> bytes:
    """Empty if the job ended the worker."""
    assert worker.stdin is not None and worker.stdout is not None
    line = b""
    try:
        worker.stdin.write(job)
        line = await worker.stdout.readline()
    finally:
        # After a cancelled job too, whose verdict would otherwise answer the next.
        if not line:
            await _stop(worker)
    return line


async def _stop(worker: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()
