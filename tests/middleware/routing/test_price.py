import math
import random
from fractions import Fraction

from nymgate_middleware.routing.candidate import LongContext, Price
from nymgate_middleware.wire.api import Usage


def test_cached_tokens_are_part_of_the_prompt_and_reasoning_of_the_output():
    usage = Usage(prompt=1000, cached=800, completion=100, reasoning=60)

    assert Price(1, 2, cached_input=0.1).nanodollars(usage) == 480_000
    assert Price(1, 2).nanodollars(usage) == 1_200_000


def test_a_long_prompt_moves_the_whole_call_to_its_tier():
    price = Price(1, 2, long_context=(LongContext(4, 8, above=200), LongContext(2, 4, above=100)))

    costs = [price.nanodollars(Usage(prompt, 10)) for prompt in (100, 101, 201)]

    assert costs == [120_000, 242_000, 884_000]


def test_it_agrees_with_exact_arithmetic():
    chance = random.Random(1)
    for _ in range(2000):
        rates = [Fraction(chance.randrange(10**7), 10**5) for _ in range(5)]
        fresh, out, read, short, long = counts = [chance.randrange(10**6) for _ in range(5)]
        usage = Usage(fresh + read + short + long, out, read, short + long, long)
        exact = sum(rate * count for rate, count in zip(rates, counts, strict=True)) * 1000

        assert Price(*map(float, rates)).nanodollars(usage) == math.ceil(exact)
