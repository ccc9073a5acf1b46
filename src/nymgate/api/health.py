"""Whether the gateway is alive and ready, and its metrics."""

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.exposition import all_metrics
from nymgate.handlers import json_response, services_of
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
    text = generate_latest(all_metrics(services_of(request).metrics))
    return Response(text, media_type=CONTENT_TYPE_LATEST)


ROUTES = [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", metrics)]
