"""The refusals that any layer may raise, and how each is written for the caller."""

import math
from typing import Any

STATUS = {
    "invalid_request": 400,
    "unredactable_content": 400,
    "blocked_entity": 400,
    "model_unpriced": 400,
    "fallback_duplicate_model": 400,
    "invalid_api_key": 401,
    "wrong_plane": 401,
    "insufficient_scope": 403,
    "model_not_allowed": 403,
    "model_not_found": 404,
    "alias_unresolvable": 404,
    "resource_not_found": 404,
    "not_supported": 404,
    "request_timeout": 408,
    "conflict": 409,
    "alias_collides_with_model": 409,
    "embedding_space_mismatch": 409,
    "request_too_large": 413,
    "rate_limited": 429,
    "concurrency_exceeded": 429,
    "quota_exceeded": 429,
    "budget_exceeded": 429,
    "headers_too_large": 431,
    "internal_error": 500,
    "upstream_exhausted": 502,
    "upstream_error": 502,
    "structured_output_invalid": 502,
    "redaction_unavailable": 503,
    "not_configured": 503,
    "service_unavailable": 503,
    "gateway_timeout": 504,
    "upstream_stream_stalled": 504,
}

_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


def error_type(status: int) -> str:
    return _TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")


class GatewayError(Exception):
    """A refusal. The outermost layer turns it into a response, or a stream's last event."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        param: str | None = None,
        retry_after: float = 1,
        should_retry: bool = True,
        details: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.status = STATUS[code]
        self.param = param
        self.retry_after = retry_after
        self.should_retry = should_retry
        self.details = details or {}

    def describe(self, request_id: str) -> dict[str, Any]:
        return {
            "message": str(self),
            "type": error_type(self.status),
            "code": self.code,
            "param": self.param,
            "request_id": request_id,
            **self.details,
        }

    def headers(self) -> list[tuple[bytes, bytes]]:
        headers = []
        if self.status in (429, 503):
            headers.append((b"retry-after", b"%d" % max(1, math.ceil(self.retry_after))))
        if self.status in (429, 503) or not self.should_retry:
            headers.append((b"x-should-retry", b"true" if self.should_retry else b"false"))
        return headers
