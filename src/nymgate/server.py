"""Serves the stack on a socket until a signal says to stop."""

import gc
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from types import FrameType

import structlog
import uvicorn

from nymgate.app import create_app
from nymgate.services import Services

_DRAIN_SECONDS = 30
# Above the idle timeouts of common load balancers and clients, so that they close first.
_KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    def __init__(self, services: Services) -> None:
        config = uvicorn.Config(
            create_app(services),
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
        super().__init__(config)
        self._services = services

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn would raise the signal again afterwards, and so skip our own shutdown.
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self._services.draining = self.should_exit = True


async def serve(
    services: Services, listener: socket.socket, announce: Callable[[], Awaitable[None]]
) -> None:
    server = _Server(services)
    listener.listen(server.config.backlog)
    await announce()
    structlog.get_logger().info(
        "ready",
        providers=list(services.providers.by_name),
        redaction=services.settings.redaction.profile,
    )
    # What boot built lives for ever, and the collector need not go through it again and again.
    gc.freeze()
    # A large request is masked in a thread, which should hand back the interpreter often.
    sys.setswitchinterval(0.001)
    await server.serve([listener])
