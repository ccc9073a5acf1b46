"""Share the cores between requests, a few milliseconds of work at a time."""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import NamedTuple

# Sizes are in characters. A request up to SHORT is one that somebody is waiting for.
SHORT = 16_000
CAPACITY = 48 * 2**20
# Room beyond CAPACITY that only short requests may take.
RESERVE = 8 * 2**20
# One turn in this many goes to a tenant's oldest request, so that small ones cannot starve it.
_OLDEST_EVERY = 5


class QueueFull(Exception):
    pass


class Step(NamedTuple):
    size: int
    run: Callable[[], None]


@dataclass(eq=False)
class _Job:
    steps: Iterator[Step]
    size: int
    remaining: int
    done: asyncio.Future[None]
    next_step: Step | None
    running: int = 0


@dataclass
class _Tenant:
    served: int
    turns: int = 0
    jobs: list[_Job] = field(default_factory=list)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Scheduler:
    """The next step is that of the tenant served least, from its request with the least left.

    Long requests may fill every core. One more thread takes only short requests, which therefore
    never wait for a long one's step to end. All state belongs to the event loop.
    """

    def __init__(self, cores: int, capacity: int = CAPACITY) -> None:
        self._cores = cores
        self._capacity = capacity
        self._threads = ThreadPoolExecutor(cores + 1, thread_name_prefix="detector")
        self._tenants: dict[str, _Tenant] = {}
        self._queued = 0
        self._running = 0
        self._running_long = 0

    async def run(self, tenant_name: str, size: int, steps: Iterator[Step]) -> None:
        """Run every step. Cancelling this drops those that have not begun."""
        if (first := next(steps, None)) is None:
            return
        tenant = self._admit(tenant_name, size)
        job = _Job(steps, size, size, asyncio.get_running_loop().create_future(), first)
        tenant.jobs.append(job)
        self._queued += size
        try:
            self._dispatch()
            await job.done
        finally:
            tenant.jobs.remove(job)
            self._queued -= size
            if not tenant.jobs:
                del self._tenants[tenant_name]

    def _admit(self, name: str, size: int) -> _Tenant:
        tenant = self._tenants.get(name)
        if size <= SHORT:
            room = self._capacity + RESERVE
        else:
            # A tenant that already has work queued leaves a quarter of the room to the others.
            room = self._capacity * 3 // 4 if tenant else self._capacity
        if self._queued and self._queued + size > room:
            raise QueueFull
        if tenant is None:
            # Level with the least served, so that idling earns no credit.
            served = min((other.served for other in self._tenants.values()), default=0)
            tenant = self._tenants[name] = _Tenant(served)
        return tenant

    def _dispatch(self) -> None:
        while self._running <= self._cores and (chosen := self._choose()):
            tenant, job = chosen
            step, job.next_step = job.next_step, next(job.steps, None)
            assert step is not None
            tenant.served += step.size
            tenant.turns += 1
            job.remaining -= step.size
            self._count(job, +1)
            future = asyncio.get_running_loop().run_in_executor(self._threads, step.run)
            future.add_done_callback(partial(self._finished, job))

    def _choose(self) -> tuple[_Tenant, _Job] | None:
        long_allowed = self._running_long < self._cores
        for tenant in sorted(self._tenants.values(), key=attrgetter("served")):
            ready = [
                job
                for job in tenant.jobs
                if job.next_step and not job.done.done() and (long_allowed or job.size <= SHORT)
            ]
            if ready and tenant.turns % _OLDEST_EVERY == _OLDEST_EVERY - 1:
                return tenant, ready[0]
            if ready:
                return tenant, min(ready, key=attrgetter("remaining"))
        return None

    def _count(self, job: _Job, change: int) -> None:
        job.running += change
        self._running += change
        if job.size > SHORT:
            self._running_long += change

    def _finished(self, job: _Job, step: asyncio.Future[None]) -> None:
        self._count(job, -1)
        error = step.exception()
        if not job.done.done():
            if error:
                job.done.set_exception(error)
            elif not job.next_step and not job.running:
                job.done.set_result(None)
        self._dispatch()
