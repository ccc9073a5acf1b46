"""The `[limits]`, `[budgets]` and `[usage]` tables."""

from typing import Annotated

import msgspec

from nymgate.config.section import Count, Section
from nymgate_middleware.budget.caps import Mode
from nymgate_middleware.quota.limits import Limits


class LimitSettings(Limits, frozen=True):
    """What binds each tenant that has no limit of that name itself."""

    max_in_flight: Count = 2048


class BudgetSettings(Section):
    # "observe" turns every quota into one that is counted and refuses nothing.
    mode: Mode = "enforce"
    # The highest output limit to impose on a model whose own is not known.
    output_tokens: Count = 4096
    # How long a hold in Redis outlives the worker that placed it.
    lease_seconds: Annotated[float, msgspec.Meta(ge=1, le=3600)] = 30


class UsageSettings(Section):
    retention_days: Annotated[int, msgspec.Meta(ge=1, le=36_500)] = 400
