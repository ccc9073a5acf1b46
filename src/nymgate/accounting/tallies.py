"""Tokens and cost as Prometheus counters."""

import asyncio
from collections import defaultdict
from collections.abc import Container
from operator import attrgetter

from prometheus_client import Counter

from nymgate_middleware.budget.caps import NANO
from nymgate_middleware.meter.row import Row
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.routing.candidate import TENANTS_OWN

_TOKEN_KINDS = ("prompt", "completion", "cached", "cache_write", "reasoning")
_tokens_of = attrgetter(*(f"{kind}_tokens" for kind in _TOKEN_KINDS))
# A caller can name any model, so later ones share a label.
_MODELS_LABELLED = 200


class Tallies:
    def __init__(self, metrics: Metrics, providers: Container[str]) -> None:
        """Every tenant's admin key reads the metrics, so only these providers are named."""
        self._providers = providers
        labels = ("provider", "model")
        self._tokens = metrics.counter("tokens", "Tokens billed.", *labels, "kind")
        self._cost = metrics.counter("cost_usd", "What calls cost, in US dollars.", *labels)
        self._estimates = metrics.counter("usage_estimates", "Calls charged an estimate.").inc
        self._series: dict[tuple[str, str], list[Counter]] = {}
        self._waiting: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)

    def add(self, row: Row) -> None:
        """The calls that end in one turn of the event loop are counted together, at its end."""
        if row.prompt_tokens:
            if not self._waiting:
                asyncio.get_running_loop().call_soon(self._count)
            self._waiting[row.provider, row.model].append(row)

    def _count(self) -> None:
        while self._waiting:
            model, rows = self._waiting.popitem()
            tokens = map(sum, zip(*map(_tokens_of, rows), strict=True))
            cost = sum(row.nanodollars or 0 for row in rows) / NANO
            series = self._series.get(model) or self._new(*model)
            for counter, amount in zip(series, (*tokens, cost), strict=True):
                if amount:
                    counter.inc(amount)
            if estimates := sum(row.estimated for row in rows):
                self._estimates(estimates)

    def _new(self, provider: str, model: str) -> list[Counter]:
        if provider not in self._providers:
            provider = model = TENANTS_OWN
        elif len(self._series) >= _MODELS_LABELLED:
            provider = model = "other"
        if known := self._series.get((provider, model)):
            return known
        series = [self._tokens.labels(provider, model, kind) for kind in _TOKEN_KINDS]
        return self._series.setdefault(
            (provider, model), [*series, self._cost.labels(provider, model)]
        )
