"""Lets the requests under way finish when the gateway stops, and takes no new ones."""

import asyncio
from typing import Any

import msgspec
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

    def counted(self) -> "_Counted":
        """A stop waits for this work, and lets in the calls that its task has still to make."""
        return _Counted(self, asyncio.current_task())

    def cut_short(self) -> None:
        self.cut = True
        for task in filter(None, self.tasks):
            task.cancel()


class _Counted(msgspec.Struct):
    requests: OpenRequests
    # None within work that is counted already.
    task: asyncio.Task[Any] | None

    def __enter__(self) -> None:
        if self.task in self.requests.tasks:
            self.task = None
        else:
            self.requests.check_open()
            self.requests.tasks.add(self.task)

    def __exit__(self, kind: type[BaseException] | None, _: object, __: object) -> None:
        self.requests.tasks.discard(self.task)
        if kind is asyncio.CancelledError and self.requests.cut and self.task:
            self.task.uncancel()
            raise GatewayError(
                "service_unavailable", "The gateway shut down before this answer was complete."
            ) from None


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
