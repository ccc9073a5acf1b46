"""Decides what a call may take of the caps that bind it."""

import bisect
from collections.abc import Sequence

from nymgate_middleware.budget.caps import Amounts, Cap, Ceiling
from nymgate_middleware.budget.demand import Demand
from nymgate_middleware.budget.ledger import Balance

# An answer with no limit gets this fraction of what is free, which leaves room for other calls.
_SHARE = 4
# Near the end of a budget, a share would be too short to be an answer.
_USEFUL_TOKENS = 64
# With room for this many like it, a call is far from its cap, and a rough bound will do.
_FAR = 8
# Held beside a close bound, so that a preamble yet unseen is not overspent by a whole burst.
_PREAMBLE_TOKENS = 1024
_UNCAPPED = 2**62

# What to hold, what must be free, and the limit to impose.
Plan = tuple[Amounts, Amounts, int | None]


def free_under(ceilings: Sequence[Ceiling], balances: Sequence[Balance]) -> list[int]:
    """By metric. What is free of charge passes any cap but one of 0."""
    free = [_UNCAPPED, _UNCAPPED, _UNCAPPED]
    for position, ceiling in enumerate(ceilings):
        balance = balances[position]
        for metric, hard, _ in ceiling.caps if ceiling.enforced else ():
            left = hard - balance.spent[metric] - balance.held[metric]
            if left <= 0:
                left = 0 if hard else -1
            if left < free[metric]:
                free[metric] = left
    return free


def fits(amounts: Amounts, free: Sequence[int]) -> bool:
    return amounts[0] <= free[0] and amounts[1] <= free[1] and amounts[2] <= free[2]


def plan_limited(demand: Demand, limit: int, free: Sequence[int]) -> Plan:
    rough = requests, tokens, cost = demand.amounts(demand.prompt, limit)
    if fits(ample := (requests, tokens * _FAR, cost * _FAR), free):
        return rough, ample, None
    prompt = demand.close_prompt()
    return _held(demand, prompt, limit), demand.amounts(prompt, limit), None


def plan_open(demand: Demand, free: Sequence[int], shortest: int, fallback: int) -> Plan:
    """For a call whose answer may be given a limit, of at least `shortest` tokens."""
    longest = demand.longest_output()
    if fits(ample := demand.amounts(demand.prompt, longest * _SHARE), free):
        return demand.amounts(demand.prompt, longest), ample, None
    largest = max(demand.largest_limit(fallback), shortest)
    if fits(ample := demand.amounts(demand.prompt, largest * _SHARE), free):
        return demand.amounts(demand.prompt, largest), ample, largest

    prompt = demand.close_prompt()
    affordable = bisect.bisect_left(
        range(1, largest * _SHARE + 1),
        True,
        key=lambda output: not fits(demand.amounts(prompt, output), free),
    )
    limit = min(max(affordable // _SHARE, min(affordable, _USEFUL_TOKENS), shortest), largest)
    needs = demand.amounts(prompt, max(limit, min(limit * 2, affordable)))
    return _held(demand, prompt, limit), needs, limit


def _held(demand: Demand, prompt: int, limit: int) -> Amounts:
    return demand.amounts(min(prompt + _PREAMBLE_TOKENS, demand.prompt), limit)


def in_the_way(
    needs: Amounts, ceilings: Sequence[Ceiling], balances: Sequence[Balance]
) -> tuple[int, Cap, bool]:
    """The ceiling's position and the cap that refuse, and whether spending alone has closed it."""
    blocking = []
    for position, (ceiling, balance) in enumerate(zip(ceilings, balances, strict=True)):
        for cap in ceiling.caps if ceiling.enforced else ():
            left, need = cap.hard - balance.spent[cap.metric], needs[cap.metric]
            if not cap.hard or need > max(left - balance.held[cap.metric], 0):
                closed = not cap.hard or need > left
                blocking.append((closed, ceiling.window == "month", position, cap))
    # The one that stays shut longest says when to come back.
    closed, _, position, cap = max(blocking)
    return position, cap, closed
