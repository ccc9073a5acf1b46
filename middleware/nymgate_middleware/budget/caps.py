"""A quota as an administrator writes it, and as the budget counts it."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple

import msgspec

from nymgate_middleware.budget.windows import Window

Mode = Literal["enforce", "observe"]
Holder = Literal["tenant", "key", "user"]
State = Literal["ok", "soft-exceeded", "hard-exceeded"]
STATES: tuple[State, ...] = ("ok", "soft-exceeded", "hard-exceeded")

# Whatever is counted is three integers in this order. Cost is in nano-dollars.
Amounts = tuple[int, int, int]
METRICS = ("requests", "tokens", "cost")
REQUESTS, TOKENS, COST = range(3)
NOTHING: Amounts = (0, 0, 0)
NANO = 10**9


class _Fields(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


_Percent = Annotated[int, msgspec.Meta(ge=0, le=100)] | Annotated[float, msgspec.Meta(ge=0, le=100)]


class CountCap(_Fields, frozen=True):
    cap: Annotated[int, msgspec.Meta(ge=0, le=10**15)]
    soft_threshold_pct: _Percent = 80


class CostCap(_Fields, frozen=True):
    """In US dollars."""

    cap: Annotated[float, msgspec.Meta(ge=0, le=1e9)]
    soft_threshold_pct: _Percent = 80


class WindowCaps(_Fields, frozen=True, omit_defaults=True):
    requests: CountCap | None = None
    tokens: CountCap | None = None
    cost: CostCap | None = None


class Quota(_Fields, frozen=True, omit_defaults=True):
    day: WindowCaps | None = None
    month: WindowCaps | None = None
    mode: Mode = "enforce"


class Cap(NamedTuple):
    metric: int
    hard: int
    soft: int

    def level(self, spent: int) -> int:
        """An index into STATES."""
        return 2 if spent >= self.hard else int(spent >= self.soft)


@dataclass(frozen=True, slots=True)
class Ceiling:
    """The caps on one holder in one window."""

    holder: Holder
    window: Window
    enforced: bool
    caps: tuple[Cap, ...]


def ceilings_of(holder: Holder, quota: Quota) -> Iterator[Ceiling]:
    windows: dict[Window, WindowCaps | None] = {"day": quota.day, "month": quota.month}
    for window, given in windows.items():
        written = enumerate(msgspec.structs.astuple(given or WindowCaps()))
        if caps := tuple(_counted(metric, cap) for metric, cap in written if cap):
            yield Ceiling(holder, window, quota.mode == "enforce", caps)


def shown(metric: int, amount: int) -> int | float:
    """An amount in the unit that people write it in."""
    return amount / NANO if metric == COST else amount


def _counted(metric: int, cap: CountCap | CostCap) -> Cap:
    # By way of the decimal that was typed: as a float, 0.29 is a little under 29 cents.
    hard = round(Decimal(str(cap.cap)) * (NANO if metric == COST else 1))
    soft = hard * Decimal(str(cap.soft_threshold_pct)) / 100
    return Cap(metric, hard, int(soft.to_integral_value("ROUND_CEILING")))
