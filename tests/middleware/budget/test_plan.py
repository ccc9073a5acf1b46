"""Seeded properties of the worst case and of the limit that is imposed."""

import random

import msgspec
import pytest

from nymgate_middleware.budget.caps import Quota, ceilings_of
from nymgate_middleware.budget.demand import Demand
from nymgate_middleware.budget.plan import fits, plan_open
from nymgate_middleware.call import Call
from nymgate_middleware.meter.tab import Tab
from nymgate_middleware.routing.candidate import Candidate, LongContext, Price
from nymgate_middleware.wire.api import Usage
from nymgate_middleware.wire.routes import MAIN_ROUTES


def any_price(chance):
    def rate():
        return round(chance.uniform(0, 30), chance.randrange(4))

    plain, output = rate(), rate()
    tiers = [LongContext(plain * 2, output * 1.5, above=chance.randrange(1000, 4000))]
    return Price(
        plain,
        output,
        cached_input=plain / 10,
        cache_write=chance.choice([None, plain * 1.25]),
        cache_write_long=chance.choice([None, plain * 2]),
        long_context=tuple(tiers[: chance.randrange(2)]),
    )


def any_demand(chance):
    messages = [{"role": "user", "content": "x" * chance.randrange(5000)}]
    call = Call("req", {}, MAIN_ROUTES["chat"], body={"messages": messages})
    call.candidates = tuple(
        Candidate(
            "p", "m", "openai", price=any_price(chance), max_output=chance.choice([None, 999])
        )
        for _ in range(chance.randint(1, 3))
    )
    return call, Demand(Tab(call, None), None)


def test_no_usage_within_the_bounds_costs_more_than_is_held():
    chance = random.Random(1)
    for _ in range(2000):
        call, demand = any_demand(chance)
        prompt = chance.choice([demand.prompt, chance.randint(0, demand.prompt)])
        written = chance.choice([0, prompt, chance.randint(0, prompt)])
        cached = chance.choice([0, prompt - written])
        usage = Usage(prompt, 500, cached, written, chance.choice([0, written]))
        _, tokens, cost = demand.amounts(demand.prompt, 500)
        assert prompt + 500 <= tokens
        assert all(candidate.price.nanodollars(usage) <= cost for candidate in call.candidates)


def test_an_imposed_limit_is_affordable_and_leaves_room():
    chance = random.Random(2)
    for _ in range(2000):
        call, demand = any_demand(chance)
        free = [1, 10 ** chance.randint(2, 7), 10 ** chance.randint(5, 11)]
        held, needs, limit = plan_open(demand, free, 16, 4096)
        prompt = demand.close_prompt()
        if not fits(needs, free):
            assert not fits(demand.amounts(prompt, 16), free)
        elif limit is None:
            assert fits(demand.amounts(demand.prompt, 4 * demand.longest_output()), free)
        else:
            assert 16 <= limit <= min(c.max_output or 4096 for c in call.candidates)
            assert limit <= 64 or fits(demand.amounts(prompt, 4 * limit), free)
            assert fits(demand.amounts(prompt, limit), held)
            assert fits(demand.amounts(prompt, limit), free)


@pytest.mark.parametrize("cents", [1, 7, 29, 57, 1999, 99_999_999])
def test_a_cap_in_dollars_is_an_exact_integer(cents):
    quota = msgspec.convert({"day": {"cost": {"cap": cents / 100}}}, Quota)
    [ceiling] = ceilings_of("tenant", quota)
    assert ceiling.caps[0][1:] == (cents * 10**7, cents * 8 * 10**6)
