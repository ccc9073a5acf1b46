"""Prices and context windows from the data that ships in genai-prices. Nothing is fetched."""

import re
import time
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from nymgate.providers.facts import Facts
from nymgate_middleware.routing.candidate import Capability, Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

# Some prices follow the time of day, and change on the half hour.
_PERIOD_SECONDS = 1800
_VENDOR_OF_KIND = {"gemini": "google", "bedrock": "aws"}
_RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached_input": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_long": "cache_write_1h_mtok",
}
_OTHER_OUTPUTS = {"output_audio_mtok", "output_image_mtok", "output_video_mtok", "audio_hours"}


def price_period() -> int:
    return int(time.time() // _PERIOD_SECONDS)


def library_facts(kind: str, address: str, model: str) -> Facts:
    return _facts(kind, address, model.lower(), price_period())


@lru_cache(maxsize=8192)
def _facts(kind: str, address: str, model: str, period: int) -> Facts:
    if not (info := _model(kind, address, model)):
        return Facts()
    prices = info.get_prices(datetime.fromtimestamp(period * _PERIOD_SECONDS, UTC))
    return Facts(
        price=_price(prices),
        context_window=info.context_window,
        capabilities=_capabilities({name for name, rate in vars(prices).items() if rate}),
        deprecated=info.deprecated,
    )


@lru_cache(maxsize=8192)
def _model(kind: str, address: str, model: str) -> "ModelInfo | None":
    vendor = _vendor(kind, address)
    return vendor.find_model(model, all_providers=_vendors()) if vendor else None


@cache
def _vendors() -> "list[Provider]":
    from genai_prices.data import providers  # 14 MB, which local runtimes have no need of

    return providers


@lru_cache(maxsize=1024)
def _vendor(kind: str, address: str) -> "Provider | None":
    """The address says more than the kind: many vendors speak as `openai`."""
    at_address = (vendor for vendor in _vendors() if re.match(vendor.api_pattern, address))
    of_kind = (vendor for vendor in _vendors() if vendor.id == _VENDOR_OF_KIND.get(kind, kind))
    return next(at_address, None) or next(of_kind, None)


def _price(prices: "ModelPrice") -> Price | None:
    if not any(vars(prices).values()):
        return Price(0)  # how the library marks a model that is free, such as a moderation model
    given = {ours: rate for ours, name in _RATES.items() if (rate := getattr(prices, name))}
    if "input" not in given:
        return None
    starts = sorted({tier.start for rate in given.values() for tier in getattr(rate, "tiers", ())})
    tiers = [{**_rates_above(given, start), "above": start} for start in starts if start]
    return msgspec.convert({**_rates_above(given, 0), "long_context": tiers}, Price)


def _rates_above(given: dict[str, Any], tokens: int) -> dict[str, float]:
    def rate_of(rate: Any) -> float:
        reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= tokens]
        return float(reached[-1] if reached else getattr(rate, "base", rate))

    return {name: rate_of(rate) for name, rate in given.items()}


def _capabilities(billed: set[str]) -> frozenset[Capability]:
    """What a model is billed for tells what it gives."""
    if "input_mtok" not in billed or billed & _OTHER_OUTPUTS:
        return frozenset()
    return frozenset({"chat"} if "output_mtok" in billed else {"embeddings"})
