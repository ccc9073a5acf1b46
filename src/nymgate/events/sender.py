"""One attempt to deliver an event, signed to the Standard Webhooks specification."""

from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import aiohttp
import msgspec
import yarl
from aiohttp.abc import AbstractResolver
from standardwebhooks import Webhook as Signer

from nymgate.events.guard import AddressRefused, Guard
from nymgate.events.log import Event


class Target(NamedTuple):
    url: str
    secret: str


class Sender:
    def __init__(
        self, guard: Guard, timeout: float, resolver: AbstractResolver | None = None
    ) -> None:
        self.timeout = timeout
        self._guard = guard
        self._resolver = resolver

    async def send(self, target: Target, event: Event) -> str | None:
        """Why the attempt failed, if it did. The receiver's own words are never read."""
        happened = datetime.fromtimestamp(event.created_at, UTC)
        body = msgspec.json.encode({**msgspec.structs.asdict(event), "timestamp": happened})
        now = datetime.now(UTC).replace(microsecond=0)
        headers = {
            "content-type": "application/json",
            "user-agent": "nymgate",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Signer(target.secret).sign(event.id, now, body.decode()),
        }
        try:
            status = await self._post(yarl.URL(target.url), body, headers)
        except TimeoutError:
            return "timeout"
        except aiohttp.ClientSSLError:
            return "tls"
        except aiohttp.ClientConnectorError as error:
            return "address_refused" if isinstance(error.os_error, AddressRefused) else "connection"
        except (aiohttp.ClientError, ValueError):
            return "connection"
        return None if 200 <= status < 300 else f"status_{status}"

    async def _post(self, url: yarl.URL, body: bytes, headers: dict[str, str]) -> int:
        # No proxy and no redirect: either would reach an address that the guard has not seen.
        guarded = partial(self._guard.socket_for, url.raw_host or "")
        connector = aiohttp.TCPConnector(resolver=self._resolver, socket_factory=guarded)
        patience = aiohttp.ClientTimeout(total=self.timeout)
        async with (
            aiohttp.ClientSession(connector=connector, timeout=patience) as session,
            session.post(url, data=body, headers=headers, allow_redirects=False) as response,
        ):
            return response.status
