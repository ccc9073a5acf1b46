"""Turns the detector's single failures into outages, each of which is reported once."""

import time

from nymgate_middleware.events import Events

# A busy machine can make one probe late.
_PROBES_MISSED = 2
# A queue that fills and empties all day is one outage, not thousands.
_CALM_SECONDS = 60


class Outages:
    def __init__(self) -> None:
        # Set once the gateway has started, as a detector that is still loading is not down.
        self.events: Events | None = None
        self._down = False
        self._missed = 0
        self._calm_at = 0.0

    def failed(self, reason: str, *, overloaded: bool = False) -> None:
        if overloaded:
            self._calm_at = time.monotonic() + _CALM_SECONDS
        if self.events and not self._down:
            self._down = True
            self.events.emit(None, "redaction.unavailable", {"reason": f"The detector {reason}."})

    def answered(self) -> None:
        if self._down and time.monotonic() >= self._calm_at:
            self._down = False

    def probed(self, healthy: bool) -> None:
        """A good probe ends an outage only after a bad one: a detector can be up and broken."""
        if healthy and self._missed:
            self.answered()
        self._missed = 0 if healthy else self._missed + 1
        if self._missed >= _PROBES_MISSED:
            self.failed("does not answer")
