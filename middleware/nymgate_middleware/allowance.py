"""Every limit and cap that binds one key."""

from dataclasses import dataclass

from nymgate_middleware.budget.caps import Ceiling
from nymgate_middleware.quota.limits import NO_LIMITS, Limits


@dataclass(frozen=True, slots=True)
class Allowance:
    tenant_limits: Limits = NO_LIMITS
    key_limits: Limits = NO_LIMITS
    ceilings: tuple[Ceiling, ...] = ()
