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
]

_FINAL = ("refused", "model_missing")


@dataclass(frozen=True, slots=True)
class Attempt:
    """One that failed."""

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


class Unservable(UpstreamError):
    """This candidate cannot take the request, though the next one might. Nothing was sent."""

    def __init__(self, refusal: GatewayError) -> None:
        super().__init__("unsupported", str(refusal))
        self.refusal = refusal
