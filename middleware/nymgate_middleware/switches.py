"""What root can turn on for one tenant, with a plain boolean or with an object."""

from typing import Annotated, TypeVar

import msgspec

_HOUR = 3600


class Switch(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = True


class TenantCache(Switch, frozen=True, kw_only=True):
    # Without one, the instance's.
    ttl_seconds: Annotated[int, msgspec.Meta(ge=1, le=24 * _HOUR)] | None = None


class TenantCapture(Switch, frozen=True, kw_only=True):
    sample_rate: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    ttl_seconds: Annotated[int, msgspec.Meta(ge=1, le=72 * _HOUR)] = 24 * _HOUR


S = TypeVar("S", bound=Switch)


def spelled_out(given: bool | S | None, switch: type[S]) -> S | None:
    return switch(enabled=given) if isinstance(given, bool) else given


def is_on(given: bool | Switch | None) -> bool:
    return given.enabled if isinstance(given, Switch) else bool(given)
