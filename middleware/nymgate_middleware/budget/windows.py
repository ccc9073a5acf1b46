"""UTC calendar windows, in seconds since the epoch."""

import calendar
import time
from functools import lru_cache
from typing import Literal

Window = Literal["day", "month"]

HOUR = 3600
DAY = 24 * HOUR


def start_of(window: str, now: int) -> int:
    if window == "month":
        return _month(now // DAY)[0]
    return now - now % (DAY if window == "day" else HOUR)


def end_of(window: Window, now: int) -> int:
    return _month(now // DAY)[1] if window == "month" else start_of("day", now) + DAY


@lru_cache(maxsize=64)
def _month(day: int) -> tuple[int, int]:
    date = time.gmtime(day * DAY)
    first = day - date.tm_mday + 1
    return first * DAY, (first + calendar.monthrange(date.tm_year, date.tm_mon)[1]) * DAY
