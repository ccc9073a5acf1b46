"""Tokens and cost as Prometheus counters."""

from prometheus_client import Counter

from nymgate_middleware.budget.caps import NANO
from nymgate_middleware.meter.row import Row
from nymgate_middleware.metrics import Metrics

_TOKEN_KINDS = ("prompt", "completion", "cached", "cache_write", "reasoning")
# A caller can name any model, so later ones share a label.
_MODELS_LABELLED = 200


class Tallies:
    def __init__(self, metrics: Metrics) -> None:
        labels = ("provider", "model")
        self._tokens = metrics.counter("tokens", "Tokens billed.", *labels, "kind")
        self._cost = metrics.counter("cost_usd", "What calls cost, in US dollars.", *labels)
        self._estimates = metrics.counter("usage_estimates", "Calls charged an estimate.").inc
        self._series: dict[tuple[str, str], list[Counter]] = {}

    def add(self, row: Row) -> None:
        if not row.prompt_tokens:
            return
        series = self._series.get((row.provider, row.model)) or self._new(row.provider, row.model)
        prompt, completion, cached, written, reasoning, cost = series
        prompt.inc(row.prompt_tokens)
        completion.inc(row.completion_tokens)
        if row.cached_tokens:
            cached.inc(row.cached_tokens)
        if row.cache_write_tokens:
            written.inc(row.cache_write_tokens)
        if row.reasoning_tokens:
            reasoning.inc(row.reasoning_tokens)
        if row.nanodollars:
            cost.inc(row.nanodollars / NANO)
        if row.estimated:
            self._estimates()

    def _new(self, provider: str, model: str) -> list[Counter]:
        if len(self._series) >= _MODELS_LABELLED:
            provider = model = "other"
        series = [self._tokens.labels(provider, model, kind) for kind in _TOKEN_KINDS]
        return self._series.setdefault(
            (provider, model), [*series, self._cost.labels(provider, model)]
        )
