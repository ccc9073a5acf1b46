"""The seam under every outgoing request, and aiohttp's pool, writer and parser behind it.

It is not httpx's transport interface, because building httpx's request and response objects and
adapting them doubles the CPU that the exchange itself takes. aiohttp's session does the same for
redirects, cookies and traces, none of which are wanted here.
"""

import asyncio
import ipaddress
import math
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Literal, Protocol

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, StreamWriter
from yarl import URL

from nymgate_middleware.alarms import alarms_after

if TYPE_CHECKING:
    from multidict import CIMultiDict

MAX_BODY_BYTES = 512 * 2**20
_CONNECT_SECONDS = 10
# Under the 5 s after which uvicorn, and so many a model server, closes an idle connection.
_IDLE_SECONDS = 4
_HEADERS = {"user-agent": "nymgate", "accept-encoding": "identity"}
# An answer may follow these statuses.
_INTERIM = frozenset(range(100, 200)) - {101}
_FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError)


class TransportError(Exception):
    def __init__(self, kind: Literal["unreachable", "silent", "broken"]) -> None:
        super().__init__(kind)
        self.kind = kind


class Response(ABC):
    status: int
    headers: Mapping[str, str]

    @abstractmethod
    async def read(self) -> bytes:
        """What has arrived of the body, and nothing at its end."""

    @abstractmethod
    def close(self) -> None:
        """Keeps the connection if the body was read to its end, and closes it otherwise."""

    async def read_all(self) -> bytes:
        parts, size = [], 0
        while part := await self.read():
            parts.append(part)
            if (size := size + len(part)) > MAX_BODY_BYTES:
                raise TransportError("broken")
        return b"".join(parts)


class Transport(Protocol):
    async def send(
        self, method: str, url: URL, headers: dict[str, str], body: bytes, silence: float | None
    ) -> Response:
        """`silence` is how many seconds may pass without a byte."""


class Http:
    """Follows no redirect, keeps no cookie, and honours HTTPS_PROXY and NO_PROXY."""

    def __init__(self) -> None:
        # Opened at the first request, since that needs a running event loop.
        self._pool: _Pool | None = None
        self._addressed = lru_cache(maxsize=256)(_addressed)

    async def send(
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

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.close()


class _Pool(aiohttp.TCPConnector):
    def __init__(self) -> None:
        super().__init__(limit=0, keepalive_timeout=_IDLE_SECONDS)
        handler: type[ResponseHandler] = _Handler
        self._factory = partial(handler, loop=self._loop)


class _Handler(ResponseHandler):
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

    async def ask(self, line: str, headers: "CIMultiDict[str]", body: bytes) -> None:
        """Sends the request, and waits for the head of its answer."""
        handler = self._handler
        handler.set_response_params(read_until_eof=True)
        writer = StreamWriter(handler, asyncio.get_running_loop())
        self._alarms.set(give_up := self._give_up)
        try:
            await writer.write_headers(line, headers)
            # A refusal may come before the body is through, so nothing waits for that.
            await writer.write(body, drain=False)
            while self._body is None:
                head, content = await handler.read()
                if head.code not in _INTERIM:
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
        transport = self._connection.transport
        if transport and (self._body is None or transport.get_write_buffer_size()):
            # The provider has yet to answer, or to read the request to its end.
            self._handler.force_close()
            self._handler.abort()
        self._connection.release()

    def _give_up(self) -> None:
        (self._body or self._handler).set_exception(TimeoutError())


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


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
