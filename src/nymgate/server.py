"""Serves the stack on a socket until a signal says to stop."""

import asyncio
import gc
import signal
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from types import FrameType
from typing import cast

import structlog
import uvicorn
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from nymgate.app import create_app
from nymgate.background import repeating
from nymgate.connections import ROUND_SECONDS, Connection, Doorkeeper
from nymgate.heap import Heap
from nymgate.listener import keep_queues_short
from nymgate.services import Services

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT)
MAX_FRAME_BYTES = 2**20
# Above the idle timeouts of common load balancers and clients, so that they close first.
_KEEP_ALIVE_SECONDS = 75
# For requests that were cut short to settle their usage, and for last bytes to go out.
_WIND_UP_SECONDS = 5
_TIDY_SECONDS = 5


class _Server(uvicorn.Server):
    def __init__(self, services: Services) -> None:
        self._doorkeeper = Doorkeeper(services.settings.server, services.metrics)
        config = uvicorn.Config(
            _with_cors(create_app(services), services.settings.server.cors_origins),
            http=cast(type[Connection], partial(Connection, self._doorkeeper)),
            ws="websockets-sansio",
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_WIND_UP_SECONDS,
        )
        super().__init__(config)
        self._requests = services.open_requests
        self._drain_seconds = services.settings.server.drain_seconds
        self._interrupts = 0

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        async def look_at_connections() -> None:
            self._doorkeeper.make_round(self.server_state.connections)

        async def tidy_when_idle() -> None:
            if not self._requests.tasks:
                heap.tidy()

        heap = Heap()
        async with (
            repeating(ROUND_SECONDS, look_at_connections),
            repeating(_TIDY_SECONDS, tidy_when_idle),
        ):
            await super().serve(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn would raise the signal again afterwards, and so skip our own shutdown.
        self._requests.draining = self.should_exit = True
        self._interrupts += sig == signal.SIGINT
        if sig == signal.SIGQUIT or self._interrupts > 1:
            self._drain_seconds = 0

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Goes on listening while requests finish, so that a load balancer can see /readyz fail."""
        log, began = structlog.get_logger(), time.monotonic()
        log.info("draining", open_requests=len(self._requests.tasks))
        # Polled, since a signal handler moves the deadline.
        while self._requests.tasks and time.monotonic() < began + self._drain_seconds:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        if self._requests.tasks:
            log.warning("cutting requests short", open_requests=len(self._requests.tasks))
            self._requests.cut_short()
        await super().shutdown(sockets)


def _with_cors(app: ASGIApp, origins: list[str]) -> ASGIApp:
    if not origins:
        return app
    # Keys travel in headers and never in cookies, so credentials stay disallowed.
    return CORSMiddleware(
        app, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]
    )


async def serve(
    services: Services, listener: socket.socket, announce: Callable[[], Awaitable[None]]
) -> None:
    server = _Server(services)
    # uvicorn puts these back when it stops, so a late signal cannot interrupt the last writes.
    for ending in ENDINGS:
        signal.signal(ending, server.handle_exit)
    keep_queues_short(listener)
    listener.listen(server.config.backlog)
    await announce()
    structlog.get_logger().info(
        "ready",
        configuration_id=services.router.configuration_id,
        providers=list(services.providers.by_name),
        redaction=services.settings.redaction.profile,
    )
    # What boot built lives for ever, and the collector need not go through it again and again.
    gc.freeze()
    # One long request holds thousands of objects, and frees them all without the collector.
    gc.set_threshold(20_000)
    # A large request is masked in a thread, which should hand back the interpreter often.
    sys.setswitchinterval(0.001)
    await server.serve([listener])
