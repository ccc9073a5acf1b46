"""The metrics of the whole gateway, however many workers it has."""

import os

from prometheus_client import CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from nymgate_middleware.metrics import Metrics

# prometheus-client reads it once, as it is imported, and then keeps every value in files there.
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


def all_metrics(metrics: Metrics) -> CollectorRegistry:
    if FOLDER_VARIABLE not in os.environ:
        return metrics.registry
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return registry
