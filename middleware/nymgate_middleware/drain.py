"""Lets the requests under way finish when the gateway stops, and takes no new ones."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from nymgate_middleware.call import call_of
from nymgate_middleware.errors import GatewayError

_ALWAYS_OPEN = frozenset({"/healthz", "/metrics"})


class OpenRequests:
    def __init__(self) -> None:
        self.draining = False
        self.cut = False
        self.tasks: set[asyncio.Task[Any] | None] = set()

    def check_open(self) -> None:
        if self.draining:
            raise GatewayError("service_unavailable", "The gateway is shutting down.")

    @contextlib.contextmanager
    def counted(self) -> Iterator[None]:
        """A stop waits for this work, and lets in the calls that its task has still to make."""
        task = asyncio.current_task()
        if task in self.tasks:
            yield
            return
        self.check_open()
        self.tasks.add(task)
        try:
            yield
        except asyncio.CancelledError:
            if not (self.cut and task):
                raise
            task.uncancel()
            raise GatewayError(
                "service_unavailable", "The gateway shut down before this answer was complete."
            ) from None
        finally:
            self.tasks.discard(task)

    def cut_short(self) -> None:
        self.cut = True
        for task in filter(None, self.tasks):
            task.cancel()


class Drain:
    def __init__(self, app: ASGIApp, requests: OpenRequests) -> None:
        self.app = app
        self.requests = requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in _ALWAYS_OPEN:
            await self.app(scope, receive, send)
            return
        if self.requests.draining:
            # So that the client's retry can reach another replica.
            call_of(scope).response_headers[b"connection"] = b"close"
        with self.requests.counted():
            await self.app(scope, receive, send)
