"""What the usage routes give. Times are seconds since the epoch."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from nymgate.accounting.tables import MEASURES
from nymgate_middleware.budget.caps import NANO, Holder, Mode, State
from nymgate_middleware.budget.windows import Window
from nymgate_middleware.routing.failure import Attempt

GroupBy = Literal["model", "provider", "key", "user", "client_request_id"]
Interval = Literal["hour", "day"]


class Totals(msgspec.Struct, kw_only=True):
    requests: int
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    cost_usd: float
    # The same cost as an exact integer.
    cost_nanodollars: int
    cached_tokens: int
    cache_write_tokens: int
    reasoning_tokens: int
    estimated_requests: int
    unpriced_requests: int
    failed_requests: int
    cache_hits: int


def totals_of(measures: Sequence[Any] | None) -> dict[str, Any]:
    """The fields of `Totals`, from values in the order of MEASURES."""
    fields = dict(zip(MEASURES, map(int, measures or [0] * len(MEASURES)), strict=True))
    cost = fields.pop("nanodollars")
    tokens = fields["prompt_tokens"] + fields["completion_tokens"]
    return {**fields, "total_tokens": tokens, "cost_usd": cost / NANO, "cost_nanodollars": cost}


class Standing(msgspec.Struct, kw_only=True):
    """One cap, and how much of it is spent."""

    scope: Holder
    window: Window
    metric: str
    cap: int | float
    soft_threshold: int | float
    used: int | float
    remaining: int | float
    state: State
    mode: Mode
    resets_at: int


class Summary(Totals, kw_only=True):
    object: Literal["usage"] = "usage"
    window: Window
    since: int
    until: int
    state: State
    limits: list[Standing]


class Group(Totals, kw_only=True):
    # None gathers the calls that named no end user, or had no label.
    key: str | None


class Breakdown(msgspec.Struct, kw_only=True):
    object: Literal["usage.breakdown"] = "usage.breakdown"
    window: Window
    since: int
    until: int
    group_by: str
    data: list[Group]
    truncated: bool


class Point(Totals, kw_only=True):
    start: int


class Series(msgspec.Struct, kw_only=True):
    object: Literal["usage.series"] = "usage.series"
    interval: Interval
    since: int
    until: int
    data: list[Point]


class Request(msgspec.Struct, kw_only=True):
    """One usage row."""

    id: str
    # The value of `after` that continues a list from here.
    cursor: str
    created_at: float
    tenant_id: str
    key_id: str
    user: str | None
    client_request_id: str | None
    parent_id: str | None
    route: str
    provider: str
    model: str
    status: int | None
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    reasoning_tokens: int
    cost_usd: float | None
    cost_nanodollars: int | None
    estimated: bool
    cache_hit: bool
    latency_ms: int | None
    attempts: list[Attempt]
    redacted: dict[str, int]
