"""The highest rates among a call's candidates, which make any size of it quick to price."""

from functools import lru_cache
from typing import NamedTuple

from nymgate_middleware.meter.row import MAX_TOKENS
from nymgate_middleware.routing.candidate import Price
from nymgate_middleware.wire.api import Usage

_THOUSAND = 1000


class Rates(NamedTuple):
    """Picodollars a token, which is nano-dollars a thousand."""

    prompt: int
    # For a prompt that is all written to the provider's cache, where that costs more.
    dearest_prompt: int
    output: int


class Tariff(NamedTuple):
    usual: Rates
    # For a prompt of more tokens than `long_above`.
    long: Rates
    long_above: int


@lru_cache(maxsize=4096)
def tariff_of(*given: Price | None) -> Tariff:
    prices = [price for price in given if price]
    thresholds = [tier.above for price in prices for tier in price.long_context]
    return Tariff(
        _rates(prices, _THOUSAND), _rates(prices, MAX_TOKENS), min(thresholds, default=MAX_TOKENS)
    )


def _rates(prices: list[Price], prompt: int) -> Rates:
    plain = dearest = output = 0
    for price in prices:
        cost = price.nanodollars(Usage(prompt))
        written = price.nanodollars(Usage(prompt, cache_write=prompt))
        kept = price.nanodollars(Usage(prompt, cache_write=prompt, cache_write_long=prompt))
        plain = max(plain, cost)
        dearest = max(dearest, cost, written, kept)
        output = max(output, price.nanodollars(Usage(prompt, _THOUSAND)) - cost)
    return Rates(plain * _THOUSAND // prompt, dearest * _THOUSAND // prompt, output)
