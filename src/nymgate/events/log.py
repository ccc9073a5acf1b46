"""The log of events. An event and its deliveries are written in one transaction."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal, get_args

import msgspec
import sqlalchemy as sa
from cachetools import LRUCache

from nymgate.events.tables import deliveries, events, webhooks
from nymgate.storage.backlog import Backlog
from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page, new_id
from nymgate.storage.schema import meta

EventType = Literal[
    "quota.threshold_crossed",
    "quota.hard_cap_reached",
    "breaker.opened",
    "breaker.closed",
    "catalog.model_added",
    "catalog.model_removed",
    "alias.degraded",
    "rule.degraded",
    "debug_capture.enabled",
    "debug_capture.disabled",
    "redaction.unavailable",
]
TYPES: tuple[str, ...] = get_args(EventType)

# The fields in which two replicas may differ about one transition.
_DETAILS = frozenset({"used", "reason", "failure", "failures", "status", "retry_in"})
# For how long, by family, another replica may still be noticing the same transition.
_ECHO_SECONDS = {"redaction": 120, "catalog": 86_400}
_USUAL_ECHO_SECONDS = 3600
_MAX_UNWRITTEN = 20_000


class Event(msgspec.Struct, kw_only=True):
    id: str
    object: Literal["event"] = "event"
    type: str
    tenant_id: str | None
    created_at: int
    data: dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Transition:
    id: str
    tenant: str | None
    kind: str
    data: dict[str, Any]
    at: int

    @property
    def family(self) -> str:
        return self.kind.partition(".")[0]

    def subject(self) -> bytes:
        """The same for a transition and its reverse. A quota's two events are not such a pair."""
        topic = self.kind if self.family == "quota" else self.family
        about = {name: value for name, value in self.data.items() if name not in _DETAILS}
        named = msgspec.json.encode([self.tenant, topic, about], order="sorted")
        return hashlib.blake2b(named, digest_size=16).digest()


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.backlog = Backlog(database, self._write, _MAX_UNWRITTEN)
        # Each event that stands for a transition of this process, with that transition's id.
        self._reported: LRUCache[str, str] = LRUCache(_MAX_UNWRITTEN)

    def emit(self, tenant: str | None, kind: str, data: dict[str, Any]) -> None:
        now = int(time.time())
        self.backlog.add(_Transition(new_id("evt"), tenant or None, kind, dict(data), now))

    async def list(self, tenant: str, cursor: Cursor, kind: str | None = None) -> Page[Event]:
        await self.backlog.flush()
        seen = (events.c.tenant_id == tenant) | events.c.tenant_id.is_(None)
        query = sa.select(events).where(seen)
        if kind:
            query = query.where(events.c.type == kind)
        query = cursor.applied(query, events.c.id)
        rows = await self._database.run(lambda db: db.execute(query).all())
        return cursor.page([event_of(row) for row in rows])

    def _write(self, db: sa.Connection, batch: Sequence[_Transition]) -> None:
        # Writing this row makes replicas take turns, so that each sees what the others reported.
        db.execute(self._database.upsert(meta, name="events", value=""))
        for transition in batch:
            if not db.scalar(sa.select(events.c.id).filter_by(id=transition.id)):
                event_id = self._echoed(db, transition) or _append(db, transition)
                self._reported[event_id] = transition.id

    def _echoed(self, db: sa.Connection, transition: _Transition) -> str | None:
        """The event under which another process has reported the same transition."""
        query = sa.select(events).where(events.c.subject == transition.subject())
        last = db.execute(query.order_by(events.c.id.desc()).limit(1)).first()
        if last is None or last.type != transition.kind:
            return None
        if self._reported.get(last.id, transition.id) != transition.id:
            return None
        age = transition.at - last.created_at
        return last.id if age < _ECHO_SECONDS.get(transition.family, _USUAL_ECHO_SECONDS) else None


def event_of(row: sa.Row[Any]) -> Event:
    return Event(
        id=row.id, type=row.type, tenant_id=row.tenant_id, created_at=row.created_at, data=row.data
    )


def _append(db: sa.Connection, transition: _Transition) -> str:
    event_id = transition.id
    db.execute(
        events.insert().values(
            id=event_id,
            tenant_id=transition.tenant,
            type=transition.kind,
            subject=transition.subject(),
            data=msgspec.to_builtins(transition.data),
            created_at=transition.at,
        )
    )
    # The lock keeps a webhook from being deleted before its delivery is in.
    hooks = sa.select(webhooks.c.id, webhooks.c.events).with_for_update(read=True)
    if transition.tenant:
        hooks = hooks.where(webhooks.c.tenant_id == transition.tenant)
    pending = {"event_id": event_id, "status": "pending", "attempts": 0, "due_at": time.time()}
    outbox = [
        {"webhook_id": hook.id, **pending}
        for hook in db.execute(hooks)
        if any(fnmatchcase(transition.kind, pattern) for pattern in hook.events)
    ]
    if outbox:
        db.execute(deliveries.insert(), outbox)
    return event_id
