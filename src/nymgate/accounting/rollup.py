"""What a batch of rows adds to each running total."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from nymgate_middleware.budget.ledger import Account, user_account
from nymgate_middleware.budget.windows import HOUR, start_of
from nymgate_middleware.meter.row import Row

ALL_TENANTS = ""

# In the order of `tables.MEASURES`.
Measures = Sequence[int]


def roll_up(rows: Iterable[Row]) -> dict[Account, Measures]:
    # Most rows of a batch differ only in their counts, so like ones are summed before they fan out.
    by_spender: defaultdict[tuple[int, str, str, str | None], list[Measures]] = defaultdict(list)
    by_model: defaultdict[tuple[int, str, str, str], list[Measures]] = defaultdict(list)
    parts: defaultdict[Account, list[Measures]] = defaultdict(list)
    for row in rows:
        measures, hour = _measures(row), row.at // (1000 * HOUR) * HOUR
        by_spender[hour, row.tenant_id, row.key_id, row.user_hash].append(measures)
        by_model[hour, row.tenant_id, row.provider, row.model].append(measures)
        if label := row.client_request_id:
            for period in ("day", "month"):
                start = start_of(period, hour)
                parts[start, period, row.tenant_id, "client_request_id", label].append(measures)

    for (hour, tenant, key_id, user_hash), group in by_spender.items():
        measures, (kind, user) = _summed(group), user_account(key_id, user_hash)
        for period in ("day", "month"):
            start = start_of(period, hour)
            parts[start, period, tenant, "key", key_id].append(measures)
            parts[start, period, tenant, kind, user].append(measures)

    for (hour, tenant, provider, model), group in by_model.items():
        measures, day, month = _summed(group), start_of("day", hour), start_of("month", hour)
        for account in (
            (hour, "hour", ALL_TENANTS, "tenant", ""),
            (day, "day", ALL_TENANTS, "tenant", ""),
            (hour, "hour", tenant, "tenant", ""),
            (day, "day", tenant, "tenant", ""),
            (month, "month", tenant, "tenant", ""),
            # Models are few enough to be summed over a month's days, and by provider, when asked.
            (day, "day", tenant, "model", f"{provider}/{model}"),
        ):
            parts[account].append(measures)
    return {account: _summed(group) for account, group in parts.items()}


def _measures(row: Row) -> Measures:
    return (
        row.requests,
        row.prompt_tokens,
        row.completion_tokens,
        row.nanodollars or 0,
        row.cached_tokens,
        row.cache_write_tokens,
        row.reasoning_tokens,
        1 if row.estimated else 0,
        1 if row.nanodollars is None else 0,
        1 if row.status and row.status >= 400 and not row.requests else 0,
        1 if row.cache_hit else 0,
    )


def _summed(group: list[Measures]) -> Measures:
    return group[0] if len(group) == 1 else tuple(map(sum, zip(*group, strict=True)))
