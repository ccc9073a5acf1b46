"""GET /v1/health and /v1/meta. Neither asks anything of a provider or the detector."""

from importlib.metadata import version

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nymgate.handlers import identity_of, json_response, services_of
from nymgate.providers.listing import Listing
from nymgate.providers.registry import ECHO
from nymgate.routing.identity import configuration_id
from nymgate.routing.names import Names
from nymgate.services import Services
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.wire.shape import Json

_VERSION = version("nymgate")


async def health(request: Request) -> Response:
    report = await health_report(services_of(request), identity_of(request).tenant)
    if report["status"] != "unavailable":
        return json_response(report)
    response = json_response(report, 503)
    response.headers.update({"retry-after": "1", "x-should-retry": "true"})
    return response


async def meta(request: Request) -> Response:
    services, identity = services_of(request), identity_of(request)
    settings, names = services.settings, await services.router.names(identity.tenant)
    redacted = services.redactor.begin(identity) is not None
    channels = services.channels.hosted.values()
    features = {
        "redaction": redacted,
        "privacy_mode": names.plan.privacy_mode,
        "embeddings": "embeddings" in names.tiers,
        "reflection": settings.reflection.enabled,
        "memory": settings.memory.enabled,
        "plugins": bool(settings.plugins),
        "channels": any(hosted.identity.tenant == identity.tenant for hosted in channels),
    }
    return json_response(
        {
            "object": "meta",
            "version": _VERSION,
            "configuration_id": configuration_id(names, settings, redacted=redacted),
            "features": features,
            "tiers": {tier: [each.name for each in chain] for tier, chain in names.tiers.items()},
            "limits": services.accounting.limits_of(identity),
        }
    )


async def health_report(services: Services, tenant: str | None) -> Json:
    """As one tenant sees it. Without one, the configuration's names and everyone's breakers."""
    router, detector = services.router, services.detector
    try:
        names = await router.names(tenant)
    except GatewayError:
        names = router.shared
    store_answers = services.store.revision.healthy
    breakers = router.breakers.report(tenant)
    providers = _providers(names)
    unwell = any(provider["status"] != "ok" for provider in providers)

    if services.draining or (detector.in_use and not detector.healthy):
        status = "unavailable"
    else:
        status = "degraded" if breakers or unwell or names.degraded or not store_answers else "ok"
    ages = [each["age_seconds"] for each in providers if each["age_seconds"] is not None]
    return {
        "object": "health",
        "status": status,
        "draining": services.draining,
        "store": "ok" if store_answers else "unavailable",
        "sidecar": "unused" if not detector.in_use else "ok" if detector.healthy else "unavailable",
        "catalog": {"age_seconds": max(ages, default=None), "providers": providers},
        "breakers": breakers,
        "degraded_aliases": _degraded(names, "alias", "tier"),
        "degraded_rules": _degraded(names, "rule"),
    }


def describe_listing(listing: Listing) -> Json:
    provider, age = listing.provider, listing.age
    set_aside = provider.keys.count_rejected()
    fixed = provider.settings.models
    return {
        "name": provider.name,
        "kind": provider.kind,
        "status": "unavailable" if not listing.reachable else "degraded" if set_aside else "ok",
        "problem": listing.problem,
        "models": len((listing.models or ()) if fixed is None else fixed),
        "age_seconds": None if age is None else round(age, 1),
        "keys_set_aside": set_aside,
    }


def _providers(names: Names) -> list[Json]:
    return [
        describe_listing(listing)
        for listing in names.catalogue.listings.values()
        if listing.provider.kind != ECHO
        if names.allows(listing.provider)
    ]


def _degraded(names: Names, *kinds: str) -> list[Json]:
    found = names.degraded.items()
    return [{"name": name, "reason": reason} for (kind, name), reason in found if kind in kinds]


ROUTES = [Route("/v1/health", health), Route("/v1/meta", meta)]
