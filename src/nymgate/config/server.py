"""The `[server]` table."""

from typing import Annotated

import msgspec

from nymgate.config.section import Section


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 8080
    metrics_token: str | None = None
