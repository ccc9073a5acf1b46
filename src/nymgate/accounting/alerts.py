"""Emits an event when a threshold or cap is reached: once, whatever the workers and restarts."""

import asyncio
import contextlib
import time
from typing import Any

from cachetools import LRUCache

from nymgate.accounting.tables import marks
from nymgate.storage.database import Database
from nymgate_middleware.budget.caps import METRICS, STATES, Cap, Ceiling, shown
from nymgate_middleware.budget.ledger import Account
from nymgate_middleware.budget.windows import DAY
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.events import Events
from nymgate_middleware.metrics import Metrics

_KINDS = {1: "quota.threshold_crossed", 2: "quota.hard_cap_reached"}
_NAMED_BY = {"key": "key_id", "user": "user_hash", "unnamed": "key_id"}

# A cap that is changed can be reached anew.
_Mark = tuple[Account, Cap, int]


class QuotaAlerts:
    def __init__(self, database: Database, events: Events, metrics: Metrics) -> None:
        self._database = database
        self._events = events
        self._count = metrics.counter(
            "quota_transitions", "Thresholds and caps reached.", "scope", "metric", "state"
        )
        self._seen: LRUCache[_Mark, bool] = LRUCache(50_000)
        self._waiting: dict[_Mark, dict[str, Any]] = {}
        self._sending: asyncio.Task[None] | None = None

    def reached(self, account: Account, ceiling: Ceiling, cap: Cap, level: int, spent: int) -> None:
        if (account, cap, level) in self._seen:
            return
        start, window, _, dimension, name = account
        data = {
            "scope": ceiling.holder,
            **({_NAMED_BY[dimension]: name} if name else {}),
            "window": window,
            "since": start,
            "metric": METRICS[cap.metric],
            "cap": shown(cap.metric, cap.hard),
            "soft_threshold": shown(cap.metric, cap.soft),
            "used": shown(cap.metric, spent),
            "mode": "enforce" if ceiling.enforced else "observe",
        }
        # One call may pass the threshold and reach the cap. A refusal may come before either.
        for passed in range(1 if spent >= cap.soft else level, level + 1):
            if (mark := (account, cap, passed)) not in self._seen:
                self._seen[mark], self._waiting[mark] = True, data
        self._send_soon()

    async def maintain(self) -> None:
        """Try again what the store could not take."""
        self._send_soon()

    async def flush(self) -> None:
        if self._sending:
            await self._sending

    async def purge(self) -> None:
        delete = marks.delete().where(marks.c.start < int(time.time()) - 32 * DAY)
        await self._database.run(lambda db: db.execute(delete))

    def _send_soon(self) -> None:
        if self._waiting and (self._sending is None or self._sending.done()):
            self._sending = asyncio.create_task(self._send())

    async def _send(self) -> None:
        with contextlib.suppress(GatewayError):
            while self._waiting:
                mark, data = next(iter(self._waiting.items()))
                if await self._is_first(mark):
                    account, _, level = mark
                    self._count.labels(data["scope"], data["metric"], STATES[level]).inc()
                    self._events.emit(account[2], _KINDS[level], data)
                del self._waiting[mark]

    async def _is_first(self, mark: _Mark) -> bool:
        (start, *account), cap, level = mark
        name = ":".join(map(str, (*account, *cap, level)))
        insert = self._database.insert(marks).values(start=start, name=name)
        claim = insert.on_conflict_do_nothing().returning(marks.c.start)
        return await self._database.run(lambda db: db.execute(claim).first()) is not None
