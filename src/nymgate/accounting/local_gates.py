"""Rate and concurrency counters in the process."""

import math
import time
from collections import OrderedDict, deque

from nymgate_middleware.quota.gates import Closed, Gate, Weights

# How often a log is checked for having emptied: the longest that a weight counts.
_CHECK_SECONDS = 60


class _Log:
    __slots__ = ("entries", "total")

    def __init__(self) -> None:
        # When each call's weight lapses, and the weight. The oldest comes first.
        self.entries: OrderedDict[str, tuple[float, int]] = OrderedDict()
        self.total = 0

    def lapse(self, now: float) -> None:
        while self.entries and next(iter(self.entries.values()))[0] <= now:
            self.total -= self.entries.popitem(last=False)[1][1]

    def when_freed(self, needed: int) -> float:
        for lapses, weight in self.entries.values():
            if (needed := needed - weight) <= 0:
                return lapses
        return math.inf


class LocalGates:
    def __init__(self) -> None:
        self._logs: dict[str, _Log] = {}
        # When each log is next checked, and its key. The soonest comes first.
        self._checks: deque[tuple[float, str]] = deque()

    async def enter(self, call_id: str, weights: Weights) -> Closed | None:
        now, closed = time.monotonic(), []
        logs = [(self._log(gate), gate, weight) for gate, weight in weights]
        for log, gate, weight in logs:
            log.lapse(now)
            if (excess := log.total + weight - gate.limit) > 0:
                wait = min(log.when_freed(excess) - now, gate.seconds or 0)
                closed.append(Closed(gate, wait))
        if closed:
            return max(closed, key=lambda refusal: refusal.wait)
        for log, gate, weight in logs:
            log.entries[call_id] = now + (gate.seconds or math.inf), weight
            log.total += weight
        return None

    async def leave(self, call_id: str, weights: Weights) -> None:
        for gate, weight in weights:
            log = self._log(gate)
            lapses, before = log.entries.get(call_id, (0, 0))
            log.total -= before
            if weight and gate.weighs_tokens:
                # Tokens count from when they are known, however long the call took.
                log.entries.pop(call_id, None)
                lapses = time.monotonic() + (gate.seconds or 0)
            if weight and lapses:
                log.entries[call_id] = lapses, weight
                log.total += weight
            else:
                log.entries.pop(call_id, None)

    async def maintain(self) -> None:
        now = time.monotonic()
        while self._checks and self._checks[0][0] <= now:
            _, key = self._checks.popleft()
            self._logs[key].lapse(now)
            if self._logs[key].entries:
                self._checks.append((now + _CHECK_SECONDS, key))
            else:
                del self._logs[key]

    def _log(self, gate: Gate) -> _Log:
        if (log := self._logs.get(key := gate.key)) is None:
            log = self._logs[key] = _Log()
            self._checks.append((time.monotonic() + _CHECK_SECONDS, key))
        return log
