"""Works through the outbox. Every process does, and a delivery goes to whichever claims it."""

import asyncio
import contextlib
import random
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
import structlog

from nymgate.events.log import Event, event_of
from nymgate.events.sender import Sender, Target
from nymgate.events.tables import deliveries, events, webhooks
from nymgate.events.webhooks import Webhooks
from nymgate.storage.database import Database
from nymgate_middleware.errors import GatewayError

POLL_SECONDS = 0.5
_MAX_AT_ONCE = 64
# A claim lapses this long after its attempt must have ended, as its process may have died.
_CLAIM_MARGIN_SECONDS = 5
# The specification's way for a receiver to ask for no more.
_GONE = "status_410"
_DUE = deliveries.c.due_at <= sa.bindparam("now", callable_=time.time)
# The webhooks with a delivery that is due, the longest waiting first.
_WAITING = (
    sa.select(deliveries.c.webhook_id)
    .where(_DUE)
    .group_by(deliveries.c.webhook_id)
    .order_by(sa.func.min(deliveries.c.due_at))
    .limit(_MAX_AT_ONCE)
)


class _Claim(NamedTuple):
    # Selects the delivery for as long as nobody has claimed it again.
    held: sa.ColumnElement[bool]
    attempt: int
    target: Target
    event: Event


class Outbox:
    def __init__(
        self, database: Database, hooks: Webhooks, sender: Sender, waits: Sequence[float]
    ) -> None:
        self._database = database
        self._hooks = hooks
        self._sender = sender
        self._waits = waits
        # One for each webhook, so that a slow receiver holds up only itself.
        self._rounds: dict[str, asyncio.Task[None]] = {}

    async def poll(self) -> None:
        self._rounds = {hook: task for hook, task in self._rounds.items() if not task.done()}
        due = await self._database.run(lambda db: db.scalars(_WAITING).all())
        idle = [hook_id for hook_id in due if hook_id not in self._rounds]
        for hook_id in idle[: _MAX_AT_ONCE - len(self._rounds)]:
            self._rounds[hook_id] = asyncio.create_task(self._deliver_all(hook_id))

    async def aclose(self) -> None:
        for task in self._rounds.values():
            task.cancel()
        await asyncio.gather(*self._rounds.values(), return_exceptions=True)

    async def _deliver_all(self, hook_id: str) -> None:
        # Without the store the claim lapses, and the delivery is made again.
        with contextlib.suppress(GatewayError):
            while claim := await self._database.run(lambda db: self._claim(db, hook_id)):
                error = await self._sender.send(claim.target, claim.event)
                await self._settle(hook_id, claim, error)
                if error == "timeout":
                    return  # to give other webhooks a turn

    def _claim(self, db: sa.Connection, hook_id: str) -> _Claim | None:
        due = (deliveries.c.webhook_id == hook_id) & _DUE
        oldest = sa.select(deliveries).where(due).order_by(deliveries.c.event_id).limit(1)
        if not (row := db.execute(oldest).first()):
            return None
        this = (deliveries.c.webhook_id == hook_id) & (deliveries.c.event_id == row.event_id)
        attempt = row.attempts + 1
        lapses = time.time() + self._sender.timeout + _CLAIM_MARGIN_SECONDS
        take = deliveries.update().where(this, deliveries.c.attempts == row.attempts)
        if not db.execute(take.values(attempts=attempt, due_at=lapses)).rowcount:
            return None
        hook = db.execute(sa.select(webhooks).filter_by(id=hook_id)).one()
        event = db.execute(sa.select(events).filter_by(id=row.event_id)).one()
        return _Claim(
            this & (deliveries.c.attempts == attempt),
            attempt,
            self._hooks.target(hook),
            event_of(event),
        )

    async def _settle(self, hook_id: str, claim: _Claim, error: str | None) -> None:
        outcome: dict[str, Any] = {"status": "delivered", "due_at": None, "last_error": error}
        if error == _GONE or (error and claim.attempt > len(self._waits)):
            outcome["status"] = "failed"
            structlog.get_logger().warning(
                "a delivery was given up", webhook=hook_id, id=claim.event.id, error=error
            )
        elif error:
            wait = self._waits[claim.attempt - 1] * random.uniform(1, 1.2)
            outcome.update(status="pending", due_at=time.time() + wait)
        update = deliveries.update().where(claim.held).values(outcome)
        await self._database.run(lambda db: db.execute(update))
