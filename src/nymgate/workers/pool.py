"""The parent of the workers. It holds the socket and the detector, and serves nothing itself."""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
import time
from collections.abc import Iterator

import structlog
from prometheus_client import multiprocess, values

from nymgate.config.errors import ConfigError
from nymgate.config.settings import Settings
from nymgate.detector.connection import Address, connected
from nymgate.detector.supervisor import Supervisor, next_pause
from nymgate.exposition import FOLDER_VARIABLE
from nymgate.workers.orders import SERVE, WELCOME_AND_SERVE, Orders
from nymgate.workers.process import Worker, spawned
from nymgate_middleware.metrics import Metrics

# Beyond `server.drain_seconds`, after which a worker that has not ended is killed.
_GRACE_SECONDS = 20


class Pool:
    def __init__(
        self, settings: Settings, listener: socket.socket, place: Address | Supervisor
    ) -> None:
        self._settings = settings
        self._listener = listener
        self._place = place
        self._orders = Orders(settings, listener.fileno(), Address(place.url, place.token))
        self._serving: set[Worker] = set()
        self._stopping = asyncio.Event()
        self._all_booted = asyncio.Barrier(settings.server.workers + 1)

    async def run(self, *, detect: bool) -> None:
        """Until a signal says to stop. Of the errors at boot, only the first is raised."""
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            asyncio.get_running_loop().add_signal_handler(ending, self._stop, ending)
        with _shared_metrics(self._settings, self._listener) as metrics:
            self._restarts = metrics.counter("worker_restarts", "Times a worker died.")
            if isinstance(self._place, Supervisor):
                self._place.on_death = metrics.sidecar_restarts.inc
            try:
                async with asyncio.TaskGroup() as group:
                    tasks = [group.create_task(self._await_detector(detect))]
                    for at in range(self._settings.server.workers):
                        order = SERVE if at else WELCOME_AND_SERVE
                        tasks.append(group.create_task(self._keep_running(order)))
                    await self._stopping.wait()
                    await self._drained()
                    for task in tasks:
                        task.cancel()
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    def _stop(self, ending: int) -> None:
        # SIGINT is not passed on: workers hear the terminal too, and would count it twice.
        again = ending == signal.SIGINT and self._stopping.is_set()
        self._stopping.set()
        for worker in self._serving:
            worker.signal(signal.SIGQUIT if again or ending == signal.SIGQUIT else signal.SIGTERM)

    async def _drained(self) -> None:
        self._listener.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._settings.server.drain_seconds + _GRACE_SECONDS):
                for worker in list(self._serving):
                    await worker.process.wait()

    async def _await_detector(self, needed: bool) -> None:
        async with connected(self._place, self._settings.redaction.timeout, needed=needed):
            await self._all_booted.wait()

    async def _keep_running(self, first_order: bytes) -> None:
        async with spawned(self._orders) as worker:
            await worker.booted()
            await self._all_booted.wait()
            await self._serve(worker, first_order)
        pause = 0.0
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                async with spawned(self._orders) as worker:
                    await worker.booted()
                    await self._serve(worker, SERVE)
            except (ConfigError, OSError) as error:
                structlog.get_logger().error("a worker did not start", reason=str(error))
            pause = next_pause(pause, time.monotonic() - began)
            await asyncio.sleep(pause)

    async def _serve(self, worker: Worker, order: bytes) -> None:
        if self._stopping.is_set():
            return
        worker.writer.write(order)
        self._serving.add(worker)
        status = await worker.process.wait()
        self._serving.remove(worker)
        multiprocess.mark_process_dead(worker.process.pid)  # type: ignore[no-untyped-call]
        if not self._stopping.is_set():
            self._restarts.inc()
            structlog.get_logger().error("a worker exited", status=status)


@contextlib.contextmanager
def _shared_metrics(settings: Settings, listener: socket.socket) -> Iterator[Metrics]:
    # Named for the machine and address, which are ours alone, so what a crash left gets cleared.
    host, port, *_ = listener.getsockname()
    name = f"metrics-{socket.gethostname()}-{host}-{port}"
    folder = settings.data_path.absolute() / name
    shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir()
    except OSError as error:
        raise ConfigError("data_dir", f"cannot use {folder.parent}: {error.strerror}.") from None
    os.environ[FOLDER_VARIABLE] = str(folder)
    # This process imported the library before the variable was set.
    values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
    try:
        yield Metrics()
    finally:
        shutil.rmtree(folder, ignore_errors=True)
