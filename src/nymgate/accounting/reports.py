"""Answers questions about usage. Only the list of requests reads rows; the rest reads totals."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from nymgate.accounting import shapes
from nymgate.accounting.rollup import ALL_TENANTS
from nymgate.accounting.shapes import totals_of
from nymgate.accounting.tables import ACCOUNT, MEASURES, RANKED, totals, usage
from nymgate.accounting.writing import read_spent
from nymgate.storage.database import Database
from nymgate.storage.pages import Cursor, Page
from nymgate_middleware.budget.caps import METRICS, NANO, STATES, Ceiling, Holder, shown
from nymgate_middleware.budget.ledger import Account, Spender
from nymgate_middleware.budget.windows import DAY, HOUR, Window, end_of, start_of
from nymgate_middleware.meter.row import Row
from nymgate_middleware.meter.users import EndUsers
from nymgate_middleware.routing.failure import Attempt

MAX_GROUPS = 200
STEP = {"hour": HOUR, "day": DAY}

_MEASURES = list(totals.c[MEASURES])
_COSTLIEST = (totals.c.nanodollars.desc(), totals.c.prompt_tokens.desc())

_Groups = list[tuple[str | None, Sequence[int]]]


class Reports:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._users = EndUsers(database.keyring)

    async def summary(
        self,
        spender: Spender,
        holder: Holder,
        window: Window,
        now: int,
        ceilings: Sequence[Ceiling],
    ) -> shapes.Summary:
        """The holder's totals in one window, and the standing of the spender's caps in any."""
        account = spender.account(holder, window, now)
        caps = [(c, spender.account(c.holder, c.window, now)) for c in ceilings]
        measures, spent = await self._database.run(
            lambda db: (_measures(db, account), read_spent(db, [other for _, other in caps]))
        )
        limits = [
            standing
            for ceiling, other in caps
            for standing in _standings(ceiling, other[0], spent[other])
        ]
        return shapes.Summary(
            window=window,
            since=account[0],
            until=end_of(window, account[0]),
            state=max((limit.state for limit in limits), key=STATES.index, default="ok"),
            limits=limits,
            **totals_of(measures),
        )

    async def breakdown(
        self, tenant: str, window: Window, now: int, group_by: str, most: int = MAX_GROUPS
    ) -> shapes.Breakdown:
        since, until = start_of(window, now), end_of(window, now)

        def read(db: sa.Connection) -> _Groups:
            if group_by in ("model", "provider"):
                return _by_model(db, tenant, range(since, until, DAY), group_by)
            return self._by_name(db, (since, window, tenant, group_by, ""), most)

        groups = await self._database.run(read)
        data = [shapes.Group(key=key, **totals_of(measures)) for key, measures in groups]
        data.sort(key=lambda group: (group.cost_nanodollars, group.prompt_tokens), reverse=True)
        return shapes.Breakdown(
            window=window,
            since=since,
            until=until,
            group_by=group_by,
            data=data[:most],
            truncated=len(data) > most,
        )

    async def tenants(self, window: Window, now: int) -> list[str]:
        """The ids of those with usage in the window."""
        query = sa.select(totals.c.tenant_id).where(totals.c.tenant_id != ALL_TENANTS)
        query = query.filter_by(start=start_of(window, now), period=window, dimension="tenant")
        return await self._database.run(lambda db: sorted(db.scalars(query)))

    async def series(
        self, tenant: str, interval: shapes.Interval, since: int, until: int
    ) -> shapes.Series:
        """A point for every hour or day that the span touches, idle ones too."""
        starts = range(start_of(interval, since), until, STEP[interval])
        query = sa.select(totals.c.start, *_MEASURES).where(totals.c.start.in_(starts))
        query = query.filter_by(period=interval, tenant_id=tenant, dimension="tenant", name="")
        rows = await self._database.run(lambda db: db.execute(query).all())
        found = {row[0]: row[1:] for row in rows}
        points = [shapes.Point(start=start, **totals_of(found.get(start))) for start in starts]
        return shapes.Series(interval=interval, since=starts.start, until=until, data=points)

    async def requests(
        self, tenant: str | None, cursor: Cursor, since: int = 0, until: int | None = None
    ) -> Page[shapes.Request]:
        """The newest first."""
        query = sa.select(usage).where(usage.c.at >= since * 1000)
        if until is not None:
            query = query.where(usage.c.at < until * 1000)
        if tenant is not None:
            query = query.filter_by(tenant_id=tenant)
        if cursor.after:
            at, _, request_id = cursor.after.partition("-")
            earlier = (usage.c.at < int(at)) | (usage.c.id < request_id)
            query = query.where(usage.c.at <= int(at), earlier)
        query = query.order_by(usage.c.at.desc(), usage.c.id.desc()).limit(cursor.limit + 1)
        rows = await self._database.run(lambda db: db.execute(query).all())
        return cursor.page([self._request(Row(*row)) for row in rows])

    def _by_name(self, db: sa.Connection, like: Account, most: int) -> _Groups:
        start, period, tenant, dimension, _ = like
        # Read first, so that a write in between cannot pass for calls without a name.
        whole = _measures(db, (start, period, tenant, "tenant", ""))
        query = sa.select(totals.c.name, totals.c.sealed, *_MEASURES)
        query = query.filter_by(start=start, period=period, tenant_id=tenant, dimension=dimension)
        if dimension in ("user", "client_request_id"):
            query = query.where(RANKED)
        rows = db.execute(query.order_by(*_COSTLIEST).limit(most + 1)).all()
        groups: _Groups = [
            (self._users.reveal(name, sealed) if sealed else name, measures)
            for name, sealed, *measures in rows
        ]
        if whole and len(groups) <= most:
            rest = [total - sum(g[1][at] for g in groups) for at, total in enumerate(whole)]
            if min(rest) >= 0 and any(rest):
                groups.append((None, rest))
        return groups

    def _request(self, row: Row) -> shapes.Request:
        fields = msgspec.structs.asdict(row)
        for name in ("at", "user_hash", "user_sealed", "nanodollars"):
            del fields[name]
        counts = (part.rpartition("=") for part in (row.redacted or "").split(",") if part)
        user = None
        if row.user_hash and row.user_sealed:
            user = self._users.reveal(row.user_hash, row.user_sealed)
        fields.update(
            cursor=f"{row.at}-{row.id}",
            created_at=row.at / 1000,
            user=user,
            cost_usd=None if row.nanodollars is None else row.nanodollars / NANO,
            cost_nanodollars=row.nanodollars,
            attempts=msgspec.json.decode(row.attempts or "[]", type=list[Attempt]),
            redacted={category: int(count) for category, _, count in counts},
        )
        return shapes.Request(**fields)


def _measures(db: sa.Connection, account: Account) -> Sequence[Any] | None:
    query = sa.select(*_MEASURES).filter_by(**dict(zip(ACCOUNT, account, strict=True)))
    return db.execute(query).first()


def _by_model(db: sa.Connection, tenant: str, days: range, group_by: str) -> _Groups:
    query = sa.select(totals.c.name, *map(sa.func.sum, _MEASURES)).where(totals.c.start.in_(days))
    query = query.filter_by(period="day", tenant_id=tenant, dimension="model")
    groups = defaultdict(list)
    for name, *measures in db.execute(query.group_by(totals.c.name)):
        groups[name if group_by == "model" else name.partition("/")[0]].append(measures)
    return [(name, [*map(sum, zip(*parts, strict=True))]) for name, parts in groups.items()]


def _standings(ceiling: Ceiling, start: int, spent: Sequence[int]) -> list[shapes.Standing]:
    return [
        shapes.Standing(
            scope=ceiling.holder,
            window=ceiling.window,
            metric=METRICS[cap.metric],
            cap=shown(cap.metric, cap.hard),
            soft_threshold=shown(cap.metric, cap.soft),
            used=shown(cap.metric, spent[cap.metric]),
            remaining=shown(cap.metric, max(cap.hard - spent[cap.metric], 0)),
            state=STATES[cap.level(spent[cap.metric])],
            mode="enforce" if ceiling.enforced else "observe",
            resets_at=end_of(ceiling.window, start),
        )
        for cap in ceiling.caps
    ]
