"""The Prometheus metrics. No label holds anything that a caller wrote."""

from prometheus_client import CollectorRegistry, Counter, Histogram

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.requests = self._counter("requests", "Requests answered.", "route", "status")
        self.duration = Histogram(
            "nymgate_request_duration_seconds",
            "Time from a request's arrival to its last byte.",
            ["route"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self.redactions = self._counter("redactions", "Values masked.", "category")
        self.span_cache = self._counter("span_cache", "Texts looked up.", "result")
        self.unrestored = self._counter(
            "unrestored_pseudonyms", "Pseudonyms in answers that their request held no value for."
        )
        self.reasoning_dropped = self._counter(
            "reasoning_dropped", "Requests sent without some of their signed reasoning.", "reason"
        )
        self.upstream_failures = self._counter(
            "upstream_failures", "Attempts that failed.", "provider", "failure"
        )
        self.sidecar_restarts = self._counter("sidecar_restarts", "Times the detector died.")

    def _counter(self, name: str, help_text: str, *labels: str) -> Counter:
        return Counter(f"nymgate_{name}_total", help_text, labels, registry=self.registry)
