"""Rate and concurrency counters in the process."""

import math
import time
from collections import OrderedDict, defaultdict

from nymgate_middleware.quota.gates import Closed, Weights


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
        self._logs: defaultdict[str, _Log] = defaultdict(_Log)

    async def enter(self, call_id: str, weights: Weights) -> Closed | None:
        now, closed = time.monotonic(), []
        logs = [(self._logs[gate.key], gate, weight) for gate, weight in weights]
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
            log = self._logs[gate.key]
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
        for key, log in list(self._logs.items()):
            log.lapse(now)
            if not log.entries:
                del self._logs[key]
