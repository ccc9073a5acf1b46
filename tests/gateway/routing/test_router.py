import asyncio
import contextlib
import gc
import weakref

from nymgate.config.settings import Settings
from nymgate.providers.registry import Providers
from nymgate.routing.router import Router
from nymgate.storage.store import Store


def test_an_idle_tenant_keeps_no_old_catalogue_alive(tmp_path):
    async def outdated_names(router, store):
        tenant = await store.tenants.get_or_create("idle")
        names = await router.names(tenant.id)
        router.renew()
        return weakref.ref(names)

    settings = Settings(data_dir=str(tmp_path))
    with contextlib.closing(Store(settings)) as store:
        router = Router(settings, Providers({}), store, None, None, redacted=False)
        outdated = asyncio.run(outdated_names(router, store))
        gc.collect()

        assert outdated() is None
