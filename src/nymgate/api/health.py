"""Whether the gateway is alive and ready, and its metrics."""

import asyncio
from types import SimpleNamespace

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.exposition import all_metrics
from nymgate.handlers import json_response, services_of
from nymgate.services import Services
from nymgate.storage.redis import answers
from nymgate_middleware.errors import GatewayError


async def alive(request: Request) -> Response:
    return json_response({"status": "ok"})


async def ready(request: Request) -> Response:
    services = services_of(request)
    if services.draining:
        raise GatewayError("service_unavailable", "The gateway is shutting down.")
    if not services.store.revision.healthy:
        raise GatewayError("service_unavailable", "The store does not answer.")
    if not await services.detector.probe():
        raise GatewayError("redaction_unavailable", "The detector does not answer.")
    return json_response({"status": "ready"})


async def metrics(request: Request) -> Response:
    services = services_of(request)
    text = generate_latest(all_metrics(services.metrics))
    tasks = GaugeMetricFamily(
        "nymgate_tasks", "Tasks in the worker that answers.", value=len(asyncio.all_tasks())
    )
    gauges = [tasks, await _dependencies(services)]
    text += generate_latest(SimpleNamespace(collect=lambda: gauges))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


async def _dependencies(services: Services) -> GaugeMetricFamily:
    """Known keys keep working without the store, so no other metric shows that it is away."""
    up = GaugeMetricFamily("nymgate_dependency_up", "Whether it answers.", labels=["dependency"])
    up.add_metric(["store"], services.store.revision.healthy)
    up.add_metric(["detector"], services.detector.healthy or not services.detector.in_use)
    if services.redis:
        up.add_metric(["redis"], await answers(services.redis))
    return up


ROUTES = [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", metrics)]
