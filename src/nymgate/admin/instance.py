"""What this gateway is, and how it is doing."""

from importlib.metadata import version
from typing import Any, Literal

import msgspec

from nymgate.admin.operation import Admin, Operations
from nymgate.api.status import health_report
from nymgate.config.shown import shown
from nymgate.events.log import TYPES
from nymgate.exposition import all_metrics

ROUTES = Operations()

_VERSION = version("nymgate")


class Caller(msgspec.Struct):
    key_id: str
    key_name: str
    scope: Literal["root", "tenant"]
    tenant_id: str | None


class Instance(msgspec.Struct, kw_only=True):
    object: Literal["meta"] = "meta"
    version: str
    configuration_id: str
    caller: Caller
    event_types: tuple[str, ...]
    # What the detector looks for in every tenant's calls. A tenant's own policy can add to them.
    redaction_categories: list[str]
    settings: dict[str, Any] | None


class MetricSample(msgspec.Struct):
    name: str
    labels: dict[str, str]
    value: float


class Metric(msgspec.Struct):
    name: str
    type: str
    help: str
    samples: list[MetricSample]


class Snapshot(msgspec.Struct):
    data: list[Metric]
    object: Literal["metrics"] = "metrics"


@ROUTES.add("GET", "/meta")
async def get_meta(admin: Admin) -> Instance:
    """The version and the caller, and for root the settings, less anything secret."""
    identity = admin.identity
    scope: Literal["root", "tenant"] = "root" if identity.root else "tenant"
    return Instance(
        version=_VERSION,
        configuration_id=admin.services.router.configuration_id,
        caller=Caller(identity.key_id, identity.key_name, scope, identity.tenant),
        event_types=TYPES,
        redaction_categories=sorted(admin.services.redactor.policy.categories),
        settings=shown(admin.services.settings) if identity.root else None,
    )


@ROUTES.add("GET", "/status")
async def get_status(admin: Admin) -> dict[str, Any]:
    """The report of `/v1/health`, answered with 200 whatever it says."""
    return await health_report(admin.services, admin.identity.tenant)


@ROUTES.add("GET", "/metrics/snapshot")
async def get_metrics(admin: Admin) -> Snapshot:
    """The metrics of `/metrics`, as JSON."""
    metrics = []
    for family in all_metrics(admin.services.metrics).collect():
        samples = [MetricSample(each.name, each.labels, each.value) for each in family.samples]
        metrics.append(Metric(family.name, family.type, family.documentation, samples))
    return Snapshot(metrics)
