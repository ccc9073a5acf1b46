import gc
import weakref
from dataclasses import replace
from types import SimpleNamespace

import pytest

from nymgate_middleware.call import call_of
from nymgate_middleware.capture import Capture
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.metrics import Metrics
from nymgate_middleware.observe import Observe
from nymgate_middleware.redaction.vault import Vault
from nymgate_middleware.switches import TenantCapture
from tests.support.engine import finish, identity


@pytest.mark.parametrize("capture", [None, TenantCapture()], ids=["plain", "captured"])
def test_a_refused_call_frees_its_values_without_the_collector(capture):
    vaults, sent = weakref.WeakSet(), []

    async def refuse(scope, receive, send):
        call_of(scope).vault = Vault(b"key")
        vaults.add(call_of(scope).vault)
        raise GatewayError("budget_exceeded", "The budget is spent.")

    async def app(scope, receive, send):
        call_of(scope).identity = replace(identity(), capture=capture)
        await Capture(refuse, SimpleNamespace(keep=lambda *sample: None))(scope, receive, send)

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/v1/embeddings", "headers": []}
    gc.disable()
    try:
        finish(Observe(app, Metrics())(dict(scope), None, send))
        assert not vaults
    finally:
        gc.enable()
    assert sent[0]["status"] == 429
