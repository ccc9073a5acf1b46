"""The routes that the gateway answers itself, and who may call what."""

from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from nymgate.admin import (
    cache,
    channels,
    instance,
    keys,
    logs,
    memory,
    names,
    openapi,
    providers,
    quotas,
    sessions,
    tenants,
    usage,
    webhooks,
)
from nymgate.api import channels as inbound
from nymgate.api import health, models, preview, status
from nymgate.api import usage as own_usage
from nymgate.chat import socket
from nymgate.console import routes as console
from nymgate.services import Services
from nymgate_middleware.call import call_of
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.identity import Plane

PLANES: dict[str, tuple[Plane, ...]] = {
    "/v1": ("data",),
    "/admin/v1": ("admin",),
    "/metrics": ("admin", "metrics"),
    "/channels": (),  # each checks its service's signature
    "/console": (),  # static files: the page itself signs in to the admin plane
    "/ws": (),  # the handshake checks its own key
    "/healthz": (),
    "/readyz": (),
}

ROUTES: list[Route] = [
    *health.ROUTES,
    *models.ROUTES,
    *status.ROUTES,
    *preview.ROUTES,
    *own_usage.ROUTES,
    *instance.ROUTES,
    *tenants.ROUTES,
    *keys.ROUTES,
    *providers.ROUTES,
    *names.ROUTES,
    *quotas.ROUTES,
    *usage.ROUTES,
    *cache.ROUTES,
    *logs.ROUTES,
    *webhooks.ROUTES,
    *sessions.ROUTES,
    *memory.ROUTES,
    *channels.ROUTES,
    *inbound.ROUTES,
    *socket.ROUTES,
    *console.ROUTES,
]
ROUTES += openapi.describing(ROUTES)


class OwnRoutes:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        self.app = app
        self.services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":  # the server upgrades /ws alone, which checks its own key
            await socket.chat_socket(WebSocket({**scope, "app": self.services}, receive, send))
            return
        if call_of(scope).route:
            await self.app(scope, receive, send)
            return
        for route in ROUTES:
            match, found = route.matches(scope)
            if match is Match.FULL:
                scope.update(found, route=route, app=self.services)
                await route.handle(scope, receive, send)
                return
        raise GatewayError(
            "not_supported",
            f"The gateway has no {scope['method']} route at this path, and passes on nothing "
            "that it cannot scan.",
        )
