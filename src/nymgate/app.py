"""The whole stack, as one list."""

from starlette.middleware import Middleware as Layer
from starlette.types import ASGIApp

from nymgate.audit.layer import Audit
from nymgate.own_routes import PLANES, ROUTES, OwnRoutes
from nymgate.proxy import Proxy
from nymgate.services import Services
from nymgate_middleware.auth import Auth
from nymgate_middleware.budget.layer import Budget
from nymgate_middleware.cache.layer import Cache
from nymgate_middleware.capture import Capture
from nymgate_middleware.drain import Drain
from nymgate_middleware.embedding_space import EmbeddingSpace
from nymgate_middleware.intake import Intake
from nymgate_middleware.memory.layer import Memory
from nymgate_middleware.meter.layer import Meter
from nymgate_middleware.observe import Observe
from nymgate_middleware.ownership import Ownership
from nymgate_middleware.quota.layer import Quota
from nymgate_middleware.redaction.layer import Redaction
from nymgate_middleware.reflection import Reflection
from nymgate_middleware.routing.failover import Failover
from nymgate_middleware.routing.resolve import Resolve
from nymgate_middleware.saving import Saving
from nymgate_middleware.structured import StructuredOutput


def stack(services: Services) -> list[Layer]:
    """Outermost first."""
    reflection = services.settings.reflection
    memory, recall = services.settings.memory, services.memory.recall
    accounting, limits = services.accounting, services.settings.limits
    return [
        Layer(Observe, services.metrics),
        Layer(Drain, services.open_requests),
        Layer(Audit, services.audit, ROUTES),
        Layer(Auth, services.directory, PLANES),
        Layer(Intake),
        Layer(OwnRoutes, services),  # only calls for a provider go further
        Layer(Quota, accounting.gates, limits, limits.max_in_flight),
        *services.plugins.layers,
        *([Layer(Memory, recall, memory.max_tokens, memory.max_results)] if recall else []),
        *(
            [Layer(Reflection, reflection, services.own_calls, services.metrics)]
            if reflection.enabled
            else []
        ),
        Layer(StructuredOutput, services.schemas, services.own_calls, services.metrics),
        Layer(Resolve, services.router),
        Layer(EmbeddingSpace, services.redactor, services.store.keyring, services.detector),
        Layer(Saving, services.records),
        Layer(Redaction, services.redactor),  # nothing below sees a real value
        Layer(Capture, services.captures),
        Layer(Ownership, services.records, services.store.keyring, services.router),
        Layer(Meter, accounting.books, accounting.budgets.admit),
        Layer(Cache, services.answers, services.metrics),
        Layer(Budget, accounting.budgets),
        Layer(Failover, services.settings.routing, services.router.breakers, services.metrics),
    ]


def create_app(services: Services) -> ASGIApp:
    app: ASGIApp = Proxy()
    for layer, arguments, options in reversed(stack(services)):
        app = layer(app, *arguments, **options)
        if isinstance(app, Resolve):
            services.own_calls.entry = app
    services.chat.entry = app
    return app
