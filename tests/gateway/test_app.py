"""There is no second road to a provider. The import rules keep HTTP clients from other modules."""

import ast
from pathlib import Path

import uvloop

import nymgate
from nymgate.app import create_app
from nymgate.config.policy import load_policy
from nymgate.config.settings import Settings
from nymgate.detector.connection import Address
from nymgate.providers.provider import Provider
from nymgate.providers.settings import ProviderSettings
from nymgate.services import running

SOURCE = Path(nymgate.__file__).parent


def modules_that_call(matches):
    return {
        str(path.relative_to(SOURCE))
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and matches(node)
    }


def layers_from(app):
    while app is not None:
        yield type(app).__name__
        app = getattr(app, "app", None)


def test_only_the_proxy_sends_a_provider_anything_but_a_request_for_its_models():
    def sends_a_request(call):
        # An ASGI or WebSocket `send` takes one message.
        return getattr(call.func, "attr", None) == "send" and len(call.args) >= 4

    assert modules_that_call(sends_a_request) == {
        "proxy.py",
        "providers/provider.py",
        "providers/listing.py",
        "detector/client.py",
    }
    assert modules_that_call(lambda call: ast.unparse(call.func) == "Proxy") == {"app.py"}


def test_own_calls_and_chat_messages_pass_redaction_the_meter_and_the_budget(tmp_path, sidecar):
    async def entries():
        settings = Settings(data_dir=str(tmp_path))
        policy, detector = load_policy(settings.redaction), Address(sidecar.url, None)
        async with running(settings, policy, detector) as services:
            top = create_app(services)
            assert services.chat.entry is top
            return list(layers_from(top)), list(layers_from(services.own_calls.entry))

    whole, own = uvloop.run(entries())

    guards = ["Resolve", "Redaction", "Meter", "Cache", "Budget", "Failover", "Proxy"]
    assert [layer for layer in own if layer in guards] == guards
    assert whole[-len(own) :] == own
    assert {"Auth", "Intake", "Quota"} <= set(whole)


def test_a_stream_may_be_quiet_for_five_minutes_by_default(monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", "a key")
    for kind in ("openai", "anthropic", "ollama"):
        settings = ProviderSettings(
            kind=kind, base_url="http://127.0.0.1", keys=["env:PROVIDER_KEY"]
        )

        assert Provider("main", settings, None, None).patience(None, streamed=True) >= 300
