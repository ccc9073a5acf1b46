"""The outermost layer: the request id, errors as responses, one log line and the metrics."""

import time
import traceback
from collections.abc import Awaitable
from functools import cache

import msgspec
import structlog
from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nymgate_middleware.answer import send_whole, stream_body
from nymgate_middleware.call import CLIENT_CLOSED, SCOPE_KEY, Call, new_request_id
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.sse import Event
from nymgate_middleware.wire.routes import error_envelope, match_route

MAX_CLIENT_REQUEST_ID = 128
_POLLED = frozenset({"/healthz", "/readyz", "/metrics"})


class Observe:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self.metrics = metrics
        self.log = structlog.get_logger().bind()
        self._series = cache(self._series_for)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        began = time.perf_counter()
        route, resource = match_route(scope["method"], scope["path"])
        call = Call(new_request_id(), _headers(scope["headers"]), route, resource)
        scope[SCOPE_KEY] = call

        silent = True

        # No coroutine, since each event of a stream passes here.
        def respond(message: Message) -> Awaitable[None]:
            nonlocal silent
            if silent and call.answering:
                silent = False
                self.metrics.first_token.observe(time.perf_counter() - began)
            if message["type"] == "http.response.start":
                call.status = message["status"]
                message["headers"] = [*message["headers"], *call.response_headers.items()]
            elif not message.get("more_body"):
                call.finished = True
            return send(message)

        code = None
        try:
            _label(call)
            await self.app(scope, receive, respond)
        except Exception as error:
            refusal = error if isinstance(error, GatewayError) else self._unexpected(call, error)
            code = refusal.code
            await _refuse(call, scope["path"], refusal, respond)
            # Its traceback holds this frame, and that cycle would keep the body and its values.
            del refusal
        finally:
            if call.sent_at:
                self.metrics.overhead.observe(call.sent_at - began)
            self._record(call, scope, code, time.perf_counter() - began)

    def _unexpected(self, call: Call, error: Exception) -> GatewayError:
        # An exception's own message may quote the prompt, so only its type and place are logged.
        trace = "".join(traceback.format_tb(error.__traceback__))
        self.log.error("unexpected error", id=call.id, error=type(error).__name__, trace=trace)
        return GatewayError("internal_error", "The gateway failed. Its log has this request id.")

    def _record(self, call: Call, scope: Scope, code: str | None, seconds: float) -> None:
        # The path itself is the caller's text: only the route's template is recorded.
        route = getattr(call.route or scope.get("route"), "path", "other")
        status = CLIENT_CLOSED if call.abandoned or call.status is None else call.status
        requests, duration = self._series(route, status)
        requests.inc()
        duration.observe(seconds)

        line = {"id": call.id, "method": scope["method"], "route": route, "status": status}
        line["ms"] = round(seconds * 1000, 1)
        if call.identity:
            line.update(tenant=call.identity.tenant, key=call.identity.key_id)
        if call.candidate:
            line["served_by"] = call.candidate.name
        if call.usage:
            line.update(prompt_tokens=call.usage.prompt, completion_tokens=call.usage.completion)
        if redacted := call.response_headers.get(b"x-nymgate-redacted"):
            line["redacted"] = redacted.decode()
        if code:
            line["error"] = code
        (self.log.debug if route in _POLLED else self.log.info)("request", **line)

    def _series_for(self, route: str, status: int) -> tuple[Counter, Histogram]:
        return self.metrics.requests.labels(route, status), self.metrics.duration.labels(route)


def _headers(lines: list[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    headers = dict(lines)
    if len(headers) < len(lines):
        # A list, such as `anthropic-beta`, may come as a line for each item.
        values: dict[bytes, dict[bytes, None]] = {}
        for name, value in lines:
            values.setdefault(name, {})[value] = None
        return {name: b",".join(distinct) for name, distinct in values.items()}
    return headers


def _label(call: Call) -> None:
    headers = call.response_headers
    headers[b"x-nymgate-request-id"] = headers[b"x-request-id"] = call.id.encode()
    if b"anthropic-version" in call.headers:
        headers[b"request-id"] = call.id.encode()
    if label := call.headers.get(b"x-client-request-id"):
        if len(label) > MAX_CLIENT_REQUEST_ID:
            raise GatewayError(
                "invalid_request",
                f"X-Client-Request-Id is over {MAX_CLIENT_REQUEST_ID} characters. Shorten it.",
                param="X-Client-Request-Id",
            )
        headers[b"x-client-request-id"] = label


async def _refuse(call: Call, path: str, refusal: GatewayError, send: Send) -> None:
    body = error_envelope(path, refusal.describe(call.id))
    if call.status is None:
        headers = [(b"content-type", b"application/json"), *refusal.headers()]
        await send_whole(send, refusal.status, msgspec.json.encode(body), headers)
    elif not call.finished:
        # Only a named event with a nested `error` makes both official SDKs raise.
        await send(stream_body([Event.of({"type": "error", **body}, "error")], more=False))
