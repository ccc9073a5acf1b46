"""Runs an operator's configuration on a store of its own, for `compare` and `verify`."""

import httpx
import msgspec

from nymgate.app import create_app
from nymgate.config.settings import Settings
from nymgate.services import Services
from nymgate.storage.keys import KeyFields

# What would reach the real store, its counters or its channels, or keep a call from its model.
_LEFT_AT_DEFAULT = ("server", "storage", "limits", "cache", "channels", "memory")


def in_scratch_store(settings: Settings, folder: str) -> Settings:
    defaults = {name: getattr(Settings(), name) for name in _LEFT_AT_DEFAULT}
    return msgspec.structs.replace(settings, data_dir=folder, log_level="error", **defaults)


async def scratch_client(services: Services) -> httpx.AsyncClient:
    """A client of a new tenant, whose calls go through the whole stack."""
    tenant = await services.store.tenants.get_or_create("scratch")
    key = await services.store.keys.create(tenant.id, KeyFields(name="scratch"))
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(create_app(services)),
        base_url="http://nymgate",
        headers={"authorization": f"Bearer {key.secret}"},
    )
