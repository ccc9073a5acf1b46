"""The seam under every outgoing request, and aiohttp behind it.

It is not httpx's transport interface, because building httpx's request and response objects and
adapting them doubles the CPU that the exchange itself takes.
"""

import asyncio
import ipaddress
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, Protocol

import aiohttp
from yarl import URL

MAX_BODY_BYTES = 512 * 2**20
_CONNECT_SECONDS = 10
# Under the 5 s after which uvicorn, and so many a model server, closes an idle connection.
_IDLE_SECONDS = 4
_FAILURES = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, TimeoutError)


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
        self._session: aiohttp.ClientSession | None = None

    async def send(
        self, method: str, url: URL, headers: dict[str, str], body: bytes, silence: float | None
    ) -> Response:
        try:
            response = await (self._session or self._open()).request(
                method,
                url,
                headers=headers,
                data=body or None,
                allow_redirects=False,
                proxy=_proxy(url.scheme, url.host or ""),
                timeout=_timeout(silence),
            )
        except _FAILURES as error:
            raise _translated(error) from None
        return _HttpResponse(response, silence)

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()

    def _open(self) -> aiohttp.ClientSession:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"user-agent": "nymgate", "accept-encoding": "identity"},
        )
        return self._session


class _HttpResponse(Response):
    """Watches for silence itself, as aiohttp would set a new timer for every event of a stream."""

    def __init__(self, response: aiohttp.ClientResponse, silence: float | None) -> None:
        self.status, self.headers = response.status, response.headers
        self._response, self._body = response, response.content
        self._waiting_since: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        if silence and response.connection and (protocol := response.connection.protocol):
            protocol.read_timeout = None
            self._check(silence)

    async def read(self) -> bytes:
        self._waiting_since = time.monotonic()
        try:
            return await self._body.readany()
        except _FAILURES as error:
            raise _translated(error) from None
        finally:
            self._waiting_since = None

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._response.release()

    def _check(self, silence: float) -> None:
        waited = time.monotonic() - self._waiting_since if self._waiting_since else 0
        if waited < silence:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(silence - waited, self._check, silence)
        else:
            self._body.set_exception(TimeoutError())


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _translated(error: Exception) -> TransportError:
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return TransportError("unreachable")
    return TransportError("silent" if isinstance(error, TimeoutError) else "broken")


@lru_cache(maxsize=1024)
def _proxy(scheme: str, host: str) -> str | None:
    # aiohttp's own `trust_env` would look this up in a thread for each request.
    direct = is_loopback(host) or urllib.request.proxy_bypass(host)
    return None if direct else urllib.request.getproxies().get(scheme)


@lru_cache(maxsize=64)
def _timeout(silence: float | None) -> aiohttp.ClientTimeout:
    connect = min(_CONNECT_SECONDS, silence or _CONNECT_SECONDS)
    return aiohttp.ClientTimeout(connect=connect, sock_read=silence)
