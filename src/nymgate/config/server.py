"""The `[server]` table."""

import re
from typing import Annotated

import msgspec

from nymgate.config.section import Section

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/?#@*\s]+")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 8080
    workers: Annotated[int, msgspec.Meta(ge=1, le=256)] = 1
    drain_seconds: Annotated[float, msgspec.Meta(ge=0, le=3600)] = 30
    max_connections: Annotated[int, msgspec.Meta(ge=1)] = 20_000
    # Above the 60 s for which common load balancers keep an unused connection ready.
    slow_sender_timeout: Annotated[float, msgspec.Meta(ge=1, le=86_400)] = 90
    slow_reader_timeout: Annotated[float, msgspec.Meta(ge=1, le=86_400)] = 300
    metrics_token: str | None = None
    cors_origins: list[str] = []

    def __post_init__(self) -> None:
        self.cors_origins = [_as_browsers_send_it(origin) for origin in self.cors_origins]


def _as_browsers_send_it(given: str) -> str:
    origin = given.strip().lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise ValueError(
            "each of `cors_origins` must be `*` alone, or a scheme and host without a path, "
            "such as https://app.example.com"
        )
    return origin.removesuffix(_DEFAULT_PORTS.get(origin.partition(":")[0], ""))
