"""The seam under every outgoing request, and aiohttp behind it.

It is not httpx's transport interface, because building httpx's request and response objects and
adapting them doubles the CPU that the exchange itself takes.
"""

import ipaddress
import urllib.request
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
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


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    _read: Callable[[], Awaitable[bytes]]
    # Keeps the connection if the body was read to its end, and closes it otherwise.
    close: Callable[[], object]

    async def read(self) -> bytes:
        """What has arrived of the body, and nothing at its end."""
        try:
            return await self._read()
        except _FAILURES as error:
            raise _translated(error) from None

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
        return Response(
            response.status, response.headers, response.content.readany, response.release
        )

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
