"""The detector over HTTP."""

import asyncio
import hmac
import logging
import sys
import traceback
from contextlib import nullcontext

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from nymgate_sidecar.batch import Batch, PieceCache
from nymgate_sidecar.detector import Detector
from nymgate_sidecar.scheduler import SHORT, QueueFull, Scheduler, usable_cores

# The gateway takes 32 MiB, and JSON escapes can add to that.
MAX_BODY_BYTES = 96 * 2**20
_LARGE_BODY_BYTES = 2**20
_CLIENT_CLOSED = 499

logger = logging.getLogger(__name__)


class DetectRequest(msgspec.Struct):
    texts: list[str]
    categories: frozenset[str]
    tenant: str = ""


class Service:
    def __init__(self, detector: Detector, token: str | None, scheduler: Scheduler) -> None:
        self._version = detector.version
        self._authorization = f"Bearer {token}".encode() if token else None
        self._cache = PieceCache(detector)
        self._scheduler = scheduler
        # The queue can weigh a request only once it is read, so reading needs a bound of its own.
        self._large_bodies = asyncio.Semaphore(2)

    async def health(self, request: Request) -> Response:
        self._authorize(request)
        return JSONResponse({"version": self._version})

    async def detect(self, request: Request) -> Response:
        self._authorize(request)
        is_small = 0 < int(request.headers.get("content-length", 0)) < _LARGE_BODY_BYTES
        async with nullcontext() if is_small else self._large_bodies:
            asked = await _read(request)
        batch = Batch(self._cache, asked.tenant, asked.texts, asked.categories)
        work = asyncio.create_task(self._scheduler.run(asked.tenant, batch.size, batch.steps()))
        # With the body read, the only message left is that the caller has gone.
        hang_up = asyncio.ensure_future(request.receive())
        hang_up.add_done_callback(lambda _: work.cancel())
        try:
            await asyncio.wait([work])
        finally:
            hang_up.cancel()
        if work.cancelled():
            raise ClientDisconnect
        if error := work.exception():
            raise _refusal(error)
        spans = batch.spans() if batch.size <= SHORT else await asyncio.to_thread(batch.spans)
        body = msgspec.json.encode({"version": self._version, "spans": spans})
        return Response(body, media_type="application/json")

    def _authorize(self, request: Request) -> None:
        given = request.headers.get("authorization", "").encode("latin-1")
        if self._authorization and not hmac.compare_digest(given, self._authorization):
            message = "Send the sidecar's token as Authorization: Bearer <token>."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


async def _read(request: Request) -> DetectRequest:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"The body is over {MAX_BODY_BYTES >> 20} MiB: split it.")
    try:
        return msgspec.json.decode(body, type=DetectRequest)
    except (msgspec.DecodeError, RecursionError) as error:
        raise HTTPException(400, f"The body is not a detection request: {error}") from None
    except UnicodeDecodeError:
        raise HTTPException(400, "The body is not UTF-8.") from None


def _refusal(error: BaseException) -> HTTPException:
    if isinstance(error, QueueFull):
        return HTTPException(503, "The detector's queue is full: retry.", {"Retry-After": "5"})
    # Where it failed, but not the message, which may quote the text.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("Detection failed with %s\n%s", type(error).__name__, frames)
    return HTTPException(500, "Detection failed: see the sidecar's log.")


async def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": {"message": error.detail}}, error.status_code, error.headers)
    return Response(status_code=_CLIENT_CLOSED)


def create_app(detector: Detector, token: str | None, scheduler: Scheduler) -> Starlette:
    service = Service(detector, token, scheduler)
    return Starlette(
        routes=[
            Route("/v1/detect", service.detect, methods=["POST"]),
            Route("/healthz", service.health),
        ],
        exception_handlers={HTTPException: _error_response, ClientDisconnect: _error_response},
    )


def create_server(detector: Detector, token: str | None) -> uvicorn.Server:
    # The event loop waits this long for the interpreter whenever a rule is running.
    sys.setswitchinterval(0.001)
    config = uvicorn.Config(
        create_app(detector, token, Scheduler(usable_cores())),
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        # Longer than a client keeps an idle connection, so that it never writes to a closing one.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
