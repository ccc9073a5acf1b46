"""The seam under every outgoing request.

It is not httpx's transport interface, because building httpx's request and response objects and
adapting them doubles the CPU that the exchange itself takes.
"""

import ipaddress
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal, Protocol

from yarl import URL

MAX_BODY_BYTES = 512 * 2**20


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


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
