"""The one error that every failed attempt becomes."""

from dataclasses import dataclass
from typing import Literal

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.wire.shape import Json

Failure = Literal[
    "connection",
    "timeout",
    "stalled",
    "throttled",
    "key_rejected",
    "server_error",
    "bad_answer",
    "model_missing",
    "refused",
    "unsupported",
    "breaker_open",
]

_FINAL = ("refused", "model_missing")
_OUTAGES = ("connection", "timeout", "stalled", "server_error", "bad_answer")


@dataclass(frozen=True, slots=True)
class Attempt:
    """One that failed, or was skipped."""

    provider: str
    model: str
    failure: Failure
    status: int | None


class UpstreamError(Exception):
    def __init__(
        self,
        failure: Failure,
        message: str,
        *,
        status: int | None = None,
        body: Json | None = None,
        retry_after: float | None = None,
    ) -> None:
        """`body` is the provider's error, in the caller's envelope and less any provider key."""
        super().__init__(message)
        self.failure = failure
        self.status = status
        self.body = body
        self.retry_after = retry_after

    @property
    def retryable(self) -> bool:
        """Whether another key, provider or moment could do better with the same request."""
        return self.failure not in _FINAL

    @property
    def outage(self) -> bool:
        """Whether it says that the model is unwell, rather than the key or the request."""
        return self.failure in _OUTAGES


class Unreachable(UpstreamError):
    """No connection was made, so the request cannot be to blame."""

    def __init__(self) -> None:
        super().__init__("connection", "The provider cannot be reached.")


class Unservable(UpstreamError):
    """This candidate cannot take the request, though the next one might. Nothing was sent."""

    def __init__(self, refusal: GatewayError) -> None:
        super().__init__("unsupported", str(refusal))
        self.refusal = refusal


def exhausted(last_errors: dict[str, UpstreamError], attempts: list[Attempt]) -> GatewayError:
    """What to tell the caller, given how each candidate ended."""
    errors = [error for error in last_errors.values() if not isinstance(error, Unservable)]
    if not errors:
        return next(e.refusal for e in last_errors.values() if isinstance(e, Unservable))
    details = {"attempts": attempts}
    message = " ".join(f"{name}: {error}" for name, error in last_errors.items())
    failures = {error.failure for error in errors}
    if failures == {"throttled"}:
        wait = min(error.retry_after or 1 for error in errors)
        return GatewayError("rate_limited", message, retry_after=wait, details=details)
    if failures <= {"timeout", "stalled"}:
        return GatewayError("gateway_timeout", message, details=details)
    hopeless = failures <= {"key_rejected", "breaker_open"}
    return GatewayError("upstream_exhausted", message, should_retry=not hopeless, details=details)
