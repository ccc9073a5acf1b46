"""The query parameters of the usage routes."""

import time
from typing import Annotated

import msgspec

from nymgate.accounting.reports import STEP
from nymgate.accounting.shapes import GroupBy, Interval
from nymgate_middleware.budget.windows import Window
from nymgate_middleware.errors import GatewayError

# Up to the year 5000, which refuses a time given in milliseconds.
Moment = Annotated[int, msgspec.Meta(ge=0, le=10**11)]

_MAX_POINTS = 1000
_USUAL_POINTS = {"hour": 24, "day": 30}


class UsageQuery(msgspec.Struct):
    window: Window = "day"
    # Any moment in the window, for one that has passed.
    at: Moment | None = None

    @property
    def moment(self) -> int:
        return int(time.time()) if self.at is None else self.at


class BreakdownQuery(UsageQuery):
    group_by: GroupBy = "model"


class SeriesQuery(msgspec.Struct):
    interval: Interval = "hour"
    since: Moment | None = None
    until: Moment | None = None

    def span(self) -> tuple[int, int]:
        step = STEP[self.interval]
        until = (int(time.time()) // step + 1) * step if self.until is None else self.until
        since = until - _USUAL_POINTS[self.interval] * step if self.since is None else self.since
        if not 0 < until - since <= _MAX_POINTS * step:
            raise GatewayError(
                "invalid_request",
                f"`since` must be before `until`, by {_MAX_POINTS} {self.interval}s at most.",
                param="since",
            )
        return since, until


class RequestsQuery(msgspec.Struct):
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 100
    # The `cursor` of the last request on the page before.
    after: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,15}-[0-9A-Za-z_]+\Z")] | None = None
    since: Moment = 0
    until: Moment | None = None
