"""The transport over HTTP, on aiohttp's pool, writer and parser.

Its session would add a sixth to a request's CPU, for redirects, cookies and traces.
"""

import asyncio
import contextlib
import math
import urllib.request
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, StreamWriter
from yarl import URL

from nymgate.transport import Response, TransportError, is_loopback
from nymgate_middleware.alarms import alarms_after

if TYPE_CHECKING:
    from multidict import CIMultiDict

_CONNECT_SECONDS = 10
# Under the 5 s after which uvicorn, and so many a model server, closes an idle connection.
_IDLE_SECONDS = 4
_BYTES_AT_ONCE = 256 * 1024
_HEADERS = {"user-agent": "nymgate", "accept-encoding": "identity"}
# An answer may follow these statuses.
_INTERIM = frozenset(range(100, 200)) - {101}
_FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError)


class Http:
    """Follows no redirect, keeps no cookie, and honours HTTPS_PROXY and NO_PROXY."""

    def __init__(self) -> None:
        # Opened at the first request, since that needs a running event loop.
        self._pool: _Pool | None = None
        self._addressed = lru_cache(maxsize=256)(_addressed)

    async def send(
        self, method: str, url: URL, headers: dict[str, str], body: bytes, silence: float | None
    ) -> Response:
        try:
            return await self._send(method, url, headers, body, silence)
        except TransportError as error:
            # A server may close a connection just as it is used again. Only a POST may not repeat.
            if method == "POST" or error.kind != "broken":
                raise
            return await self._send(method, url, headers, body, silence)

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.close()

    async def _send(
        self, method: str, url: URL, headers: dict[str, str], body: bytes, silence: float | None
    ) -> Response:
        self._pool = self._pool or _Pool()
        try:
            request, target = self._addressed(url)
            connection = await self._pool.connect(request, [], _timeout(silence))
        except (*_FAILURES, ValueError):
            raise TransportError("unreachable") from None
        sent = request.headers.copy()
        sent.update(headers)
        if body or method == "POST":
            sent["content-length"] = str(len(body))
        response = _HttpResponse(connection, silence)
        try:
            await response.ask(f"{method} {target} HTTP/1.1", sent, body)
        except BaseException:
            response.close()
            raise
        return response


class _Pool(aiohttp.TCPConnector):
    def __init__(self) -> None:
        super().__init__(limit=0, keepalive_timeout=_IDLE_SECONDS)
        handler: type[ResponseHandler] = _Handler
        self._factory = partial(handler, loop=self._loop)


class _Handler(ResponseHandler):
    def is_connected(self) -> bool:
        """The pool asks this. What came while it was idle would pass for the next answer."""
        return super().is_connected() and not self.should_close

    def resume_reading(self, resume_parser: bool = True) -> None:
        # aiohttp asks this after every read, and would run its parser twice for each event.
        if self._reading_paused:
            super().resume_reading(resume_parser)


class _HttpResponse(Response):
    def __init__(self, connection: Connection, silence: float | None) -> None:
        assert connection.protocol is not None
        self._connection, self._handler = connection, connection.protocol
        self._alarms = alarms_after(silence or math.inf)
        self._body: aiohttp.StreamReader | None = None
        self._upload: asyncio.Task[None] | None = None

    async def ask(self, line: str, headers: "CIMultiDict[str]", body: bytes) -> None:
        """Sends the request, and waits for the head of its answer."""
        handler = self._handler
        handler.set_response_params(read_until_eof=True)
        writer = StreamWriter(handler, asyncio.get_running_loop())
        self._alarms.set(give_up := self._give_up)
        try:
            await writer.write_headers(line, headers)
            await writer.write(body[:_BYTES_AT_ONCE], drain=False)
            if len(body) > _BYTES_AT_ONCE:
                # A refusal may come before the body is through.
                self._upload = asyncio.create_task(self._send_rest(writer, body))
            while self._body is None:
                head, content = await handler.read()
                if head.code in _INTERIM:
                    self._alarms.put_off(give_up)
                else:
                    self.status, self.headers, self._body = head.code, head.headers, content
        except _FAILURES as error:
            raise _translated(error) from None
        finally:
            self._alarms.clear(give_up)

    async def read(self) -> bytes:
        assert self._body is not None
        self._alarms.set(give_up := self._give_up)
        try:
            return await self._body.readany()
        except _FAILURES as error:
            raise _translated(error) from None
        finally:
            self._alarms.clear(give_up)

    def close(self) -> None:
        unsettled = self._body is None
        if upload := self._upload:
            # One who refuses a large request may never read it to its end.
            unsettled = upload.cancel() or unsettled or self.status >= 300
            self._upload = None
        if unsettled and self._connection.protocol is not None:
            self._handler.force_close()
            self._handler.abort()
        self._connection.release()

    async def _send_rest(self, writer: StreamWriter, body: bytes) -> None:
        with contextlib.suppress(*_FAILURES):  # the wait for the answer fails too
            for at in range(_BYTES_AT_ONCE, len(body), _BYTES_AT_ONCE):
                await writer.write(body[at : at + _BYTES_AT_ONCE])
                self._alarms.put_off(self._give_up)

    def _give_up(self) -> None:
        (self._handler if self._body is None else self._body).set_exception(TimeoutError())


def _translated(error: Exception) -> TransportError:
    return TransportError("silent" if isinstance(error, TimeoutError) else "broken")


def _addressed(url: URL) -> tuple[aiohttp.ClientRequest, str]:
    """What the connector needs to reach `url`, and how a request names it."""
    direct = is_loopback(url.host) or urllib.request.proxy_bypass(url.host or "")
    proxy = None if direct else urllib.request.getproxies().get(url.scheme)
    via, loop = URL(proxy) if proxy else None, asyncio.get_running_loop()
    request = aiohttp.ClientRequest("GET", url, headers=_HEADERS, proxy=via, loop=loop)
    return request, str(url) if via and url.scheme == "http" else url.raw_path_qs


@lru_cache(maxsize=64)
def _timeout(silence: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(connect=min(_CONNECT_SECONDS, silence or _CONNECT_SECONDS))
