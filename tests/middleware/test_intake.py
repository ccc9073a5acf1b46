import asyncio
import gc
import weakref

from nymgate_middleware.call import SCOPE_KEY, Call, call_of
from nymgate_middleware.intake import Intake
from nymgate_middleware.redaction.vault import Vault
from nymgate_middleware.wire.routes import MAIN_ROUTES


def test_a_watched_call_frees_its_values_without_the_collector():
    vaults = weakref.WeakSet()

    async def slow_app(scope, receive, send):
        call_of(scope).vault = Vault(b"key")
        vaults.add(call_of(scope).vault)
        await asyncio.sleep(0.2)

    async def serve():
        messages = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": b'{"model": "m", "input": "Hi"}'})
        scope = {"type": "http", SCOPE_KEY: Call("id", {}, MAIN_ROUTES["embeddings"])}
        await Intake(slow_app)(scope, messages.get, None)

    gc.disable()
    try:
        asyncio.run(serve())
        assert not vaults
    finally:
        gc.enable()
