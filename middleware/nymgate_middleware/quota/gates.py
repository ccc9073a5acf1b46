"""Every limit is a gate: a log of weights that lapse, whose sum may not pass the limit."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Gate(NamedTuple):
    # "tenant" or "key", and its id.
    scope: str
    owner: str
    # A field of `Limits`, and its value.
    name: str
    limit: int
    # How long a call's weight counts. None: for as long as the call runs.
    seconds: int | None

    @property
    def weighs_tokens(self) -> bool:
        return self.name == "tokens_per_minute"

    @property
    def key(self) -> str:
        return f"{self.owner}:{self.name}"


class Closed(NamedTuple):
    gate: Gate
    # Seconds until the call would fit.
    wait: float


Weights = Sequence[tuple[Gate, int]]


class Gates(Protocol):
    async def enter(self, call_id: str, weights: Weights) -> Closed | None:
        """Pass all the gates or none. Raises `service_unavailable` if they cannot be reached."""

    async def leave(self, call_id: str, weights: Weights) -> None:
        """Correct the call's weights, where 0 takes it out of the log. Never raises."""
