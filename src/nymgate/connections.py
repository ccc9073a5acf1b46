"""Clients' sockets: how many may be open, and how long one may keep the gateway waiting.

One round a second looks at them all, so that a request needs no timer of its own.
"""

import asyncio
from collections.abc import Iterable
from typing import Any, cast

import msgspec
import structlog
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from nymgate.config.server import ServerSettings
from nymgate.joined_head import JoinedHead
from nymgate.listener import room_for_clients
from nymgate_middleware.call import SCOPE_KEY, new_request_id
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.wire.routes import error_envelope

ROUND_SECONDS = 1
MAX_HEADER_BYTES = 64 * 1024
# Bytes a second. Without a floor, a byte now and then would hold a socket for ever.
_SLOWEST_UPLOAD = 500
# With this share of the sockets taken, one that carries no request soon has to make room.
_CROWDED = 0.9
_CROWDED_IDLE_SECONDS = 2


class Doorkeeper:
    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self.capacity = min(settings.max_connections, room_for_clients())
        self._settings = settings
        self._dropped = metrics.counter(
            "connections_dropped", "Connections that the gateway cut off or refused.", "reason"
        )
        # For each socket with bytes to send: how many, and for how long that has not changed.
        self._unsent: dict[asyncio.Transport, tuple[int, float]] = {}

    def make_round(self, open_now: Iterable[Any]) -> None:
        """Time is counted in rounds, so a client is never blamed for a busy gateway."""
        connections = list(open_now)
        crowded = len(connections) >= _CROWDED * self.capacity
        for connection in connections:
            if isinstance(connection, Connection):
                self._check_sender(connection, crowded)
        self._check_readers([connection.transport for connection in connections])

    def note(self, reason: str, **details: str) -> None:
        self._dropped.labels(reason).inc()
        structlog.get_logger().info("dropped a connection", reason=reason, **details)

    def _check_sender(self, connection: "Connection", crowded: bool) -> None:
        if not connection.has_the_turn():
            connection.waited = 0
            return
        waited, timeout = connection.waited, self._settings.slow_sender_timeout
        connection.waited += ROUND_SECONDS
        if crowded and not connection.in_request and waited >= _CROWDED_IDLE_SECONDS:
            connection.transport.close()
        elif waited < timeout or connection.timeout_keep_alive_task:
            return
        elif connection.in_request:
            message = (
                f"The request stalled for {timeout:g} s, or came at under {_SLOWEST_UPLOAD} bytes "
                "a second. Send it again, and check that Content-Length is the body's length."
            )
            connection.refuse("slow_sender", GatewayError("request_timeout", message))
        else:
            connection.transport.close()

    def _check_readers(self, transports: list[asyncio.Transport]) -> None:
        earlier, self._unsent = self._unsent, {}
        for transport in transports:
            if not (size := transport.get_write_buffer_size()):
                continue
            earlier_size, waited = earlier.get(transport, (0, 0))
            waited = waited + ROUND_SECONDS if size == earlier_size else 0
            if waited < self._settings.slow_reader_timeout:
                self._unsent[transport] = size, waited
            else:
                # `close` would wait for the client to take those bytes.
                transport.abort()
                self.note("slow_reader")


class Connection(HttpToolsProtocol):
    def __init__(self, doorkeeper: Doorkeeper, **options: Any) -> None:
        super().__init__(**options)
        self._doorkeeper = doorkeeper
        # From a request's first byte to its last.
        self.in_request = False
        # Seconds spent waiting for the client, less what its body has earned back.
        self.waited = 0.0
        self._header_bytes = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(cast(asyncio.Transport, transport))
        if len(self.connections) > self._doorkeeper.capacity:
            message = "The gateway has as many connections as it may. Try again shortly."
            self.refuse("too_many", GatewayError("service_unavailable", message))

    def data_received(self, data: bytes) -> None:
        # The parser keeps headers and trailers of any size. A body's bytes clear the count.
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
            message = f"The URL and headers are over {MAX_HEADER_BYTES >> 10} KiB. Send fewer."
            self.refuse("large_headers", GatewayError("headers_too_large", message))

    def on_message_begin(self) -> None:
        self.in_request, self.waited = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        earlier = self.cycle
        super().on_headers_complete()
        if self.cycle is not earlier:
            self.cycle.transport = cast(asyncio.Transport, JoinedHead(self.cycle))

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        if self.waited and not self.cycle.response_complete:
            self.waited = max(0, self.waited - len(body) / _SLOWEST_UPLOAD)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self.in_request, self.waited, self._header_bytes = False, 0, 0
        super().on_message_complete()

    def has_the_turn(self) -> bool:
        """Whether nothing will happen until the client sends more."""
        cycle = self.cycle
        if self.transport.is_closing() or self.flow.read_paused or self.pipeline:
            return False
        if cycle is None or cycle.response_complete:
            return True
        return cycle.more_body and not cycle.waiting_for_100_continue

    def refuse(self, reason: str, error: GatewayError) -> None:
        """Closes the connection, and first says why unless an answer has begun."""
        cycle, scope = self.cycle, cast(dict[str, Any], self.scope or {})
        request_id = scope[SCOPE_KEY].id if SCOPE_KEY in scope else new_request_id()
        is_next = cycle is None or (cycle.response_complete and not cycle.more_body)
        if is_next or not (cycle.response_started or self.pipeline):
            self.transport.write(_response(error, scope.get("path", ""), request_id))
        self.transport.close()
        self._doorkeeper.note(reason, id=request_id)

    def _should_upgrade_to_ws(self) -> bool:
        # Elsewhere a handshake stays an HTTP request, and so meets every layer.
        return self.url.partition(b"?")[0] == b"/ws"


def _response(error: GatewayError, path: str, request_id: str) -> bytes:
    body = msgspec.json.encode(error_envelope(path, error.describe(request_id)))
    headers = [
        (b"content-type", b"application/json"),
        (b"content-length", b"%d" % len(body)),
        (b"connection", b"close"),
        (b"x-nymgate-request-id", request_id.encode()),
        (b"x-request-id", request_id.encode()),
        *error.headers(),
    ]
    lines = b"".join(b"%s: %s\r\n" % header for header in headers)
    return b"%s%s\r\n%s" % (STATUS_LINE[error.status], lines, body)
