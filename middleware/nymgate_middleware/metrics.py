"""The Prometheus metrics. No label holds anything that a caller wrote."""

from prometheus_client import CollectorRegistry, Counter, Histogram

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.requests = self.counter("requests", "Requests answered.", "route", "status")
        self.duration = self.histogram(
            "request_duration", "Time from a request's arrival to its last byte.", "route"
        )
        self.overhead = self.histogram(
            "overhead", "Time from a request's arrival until it left for a provider."
        )
        self.first_token = self.histogram(
            "first_token", "Time from a request's arrival to its stream's first content."
        )
        self.redactions = self.counter("redactions", "Values masked.", "category")
        self.span_cache = self.counter("span_cache", "Texts looked up.", "result")
        self.unrestored = self.counter(
            "unrestored_pseudonyms", "Pseudonyms in answers that their request held no value for."
        )
        self.reasoning_dropped = self.counter(
            "reasoning_dropped", "Requests sent without some of their signed reasoning.", "reason"
        )
        self.upstream_failures = self.counter(
            "upstream_failures", "Attempts that failed.", "provider", "failure"
        )
        self.sidecar_restarts = self.counter("sidecar_restarts", "Times the detector died.")

    def counter(self, name: str, help_text: str, *labels: str) -> Counter:
        return Counter(f"nymgate_{name}_total", help_text, labels, registry=self.registry)

    def histogram(self, name: str, help_text: str, *labels: str) -> Histogram:
        return Histogram(
            f"nymgate_{name}_seconds", help_text, labels, registry=self.registry, buckets=_SECONDS
        )
