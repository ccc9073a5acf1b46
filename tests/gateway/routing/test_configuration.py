"""What a configuration resolves to, and what refuses boot. Listings are given, not fetched."""

import msgspec
import pytest

from nymgate.config.errors import ConfigError
from nymgate.config.settings import Settings
from nymgate.providers.facts import listed_facts
from nymgate.providers.listing import Listing
from nymgate.providers.registry import Providers
from nymgate.routing.boot_checks import check_configuration
from nymgate.routing.catalogue import Catalogue
from nymgate.routing.identity import configuration_id
from nymgate.routing.names import Names
from nymgate.routing.plan import instance_plan
from nymgate_middleware.errors import GatewayError
from nymgate_middleware.routing.candidate import Price
from nymgate_middleware.wire.api import Usage
from tests.support.process import free_port

OPENAI = """gpt-4o gpt-4o-mini gpt-3.5-turbo o1-pro o3 gpt-5-pro gpt-5-nano whisper-1 tts-1 dall-e-3
    gpt-image-1 gpt-realtime babbage-002 text-embedding-ada-002 text-embedding-3-large gpt-5.5
    text-embedding-3-small omni-moderation-latest""".split()  # noqa: SIM905
LISTINGS = {
    "openai": [{"id": model} for model in OPENAI],
    "anthropic": [
        {
            "id": "claude-sonnet-4-5",
            "lifecycle": "active",
            "max_input_tokens": 200_000,
            "max_tokens": 64_000,
        }
    ],
    "ollama": [
        {"id": "big:latest", "size": 9 * 10**9},
        {"id": "tiny:latest", "size": 10**8},
        {"id": "minilm:latest", "size": 10**7, "details": {"family": "bert"}},
        {"id": "giant:cloud", "size": 300, "remote_host": "https://cloud.example"},
    ],
    "openrouter": [
        {
            "id": "acme/model",
            "context_length": 32_000,
            "pricing": {"prompt": "0.0000025", "completion": "0.00001"},
            "architecture": {"input_modalities": ["text", "image"], "output_modalities": ["text"]},
            "supported_parameters": ["tools", "temperature"],
        },
        {"id": "acme/varies", "pricing": {"prompt": "-1", "completion": "-1"}},
    ],
}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY_TEST", "unused")


def configured(*kinds, **tables):
    address = {"base_url": "http://127.0.0.1:9/v1", "keys": ["env:PROVIDER_KEY_TEST"]}
    providers = {kind: {"kind": kind, **address} for kind in kinds}
    settings = msgspec.convert({"providers": providers, **tables}, Settings)
    listings = {}
    for name, provider in Providers(settings.providers).by_name.items():
        listings[name] = Listing(provider, watcher=None)
        listings[name].models = {e["id"]: listed_facts(e) for e in LISTINGS.get(name, [])}
    names = Names(Catalogue(listings, settings), instance_plan(settings))
    check_configuration(settings, names)
    return names, settings


def leaders(names, *asked):
    return [names.resolve(name)[0].model for name in asked]


def id_of(*kinds, redacted=False, **tables):
    return configuration_id(*configured(*kinds, **tables), redacted=redacted)


def test_one_key_and_no_tiers_is_enough():
    names, _ = configured("openai")

    assert leaders(names, "fast", "balanced", "best") == ["gpt-4o-mini", "gpt-4o", "gpt-5.5"]
    assert leaders(names, "pipeline", "answer", "reflection") == [
        "gpt-4o-mini",
        "gpt-4o",
        "gpt-4o-mini",
    ]
    assert [each.model for each in names.resolve("embeddings")] == ["text-embedding-3-small"]


def test_the_embedder_is_not_chosen_among_providers():
    names, _ = configured("openai", "ollama")

    with pytest.raises(GatewayError, match="Give the tier"):
        names.resolve("embeddings")


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("all-hosted", ["gpt-4o-mini", "gpt-4o", "text-embedding-3-small"]),
        ("all-local", ["tiny:latest", "big:latest", "minilm:latest"]),
        ("hosted-local-embeddings", ["gpt-4o-mini", "gpt-4o", "minilm:latest"]),
    ],
)
def test_built_in_presets(preset, expected):
    names, settings = configured("openai", "ollama", routing={"preset": preset})

    assert leaders(names, "pipeline", "answer", "embeddings") == expected
    assert configuration_id(names, settings, redacted=True) == f"{preset}-redacted"


def test_the_id_follows_the_resolved_tiers():
    one, other = {"answer": ["openai/gpt-4o"]}, {"answer": ["openai/o3"]}

    assert id_of("openai", tiers=one) == id_of("openai", tiers=one, log_level="debug")
    assert id_of("openai", tiers=one) != id_of("openai", tiers=other)
    assert id_of("openai", tiers=one, presets={"house": one}, redacted=True) == "house-redacted"
    for preset in ("house", "all-hosted"):
        changed = id_of("openai", tiers=other, presets={"house": one}, routing={"preset": preset})
        assert changed == id_of("openai", tiers=other)


def test_prices_come_from_the_configuration_then_the_listing_then_the_library():
    prices = {"openai/gpt-4o": {"input": 7}}
    names, _ = configured("openai", "openrouter", "ollama", prices=prices)
    expected = {
        "openai/gpt-4o": Price(7),
        "acme/model": Price(2.5, 10),
        "gpt-4o-mini": Price(0.15, 0.6, 0.075),
        "tiny": Price(0),
        **dict.fromkeys(["acme/varies", "openai/unheard-of", "whisper-1", "giant:cloud"]),
    }

    assert {name: names.resolve(name)[0].price for name in expected} == expected
    assert names.resolve("acme/model")[0].capabilities == {"chat", "tools", "vision"}


def test_the_library_gives_cache_and_long_context_rates():
    [claude] = configured("anthropic")[0].resolve("claude-sonnet-4-5")
    cached = Usage(prompt=1000, completion=10, cached=400, cache_write=300, cache_write_long=100)

    assert (
        claude.price.nanodollars(cached)
        == 300 * 3000 + 10 * 15_000 + 400 * 300 + 200 * 3750 + 100 * 6000
    )
    assert claude.price.nanodollars(Usage(prompt=200_001)) == 200_001 * 6000
    assert (claude.context_window, claude.max_output) == (200_000, 64_000)


def test_privacy_mode_sees_through_a_runtime_that_passes_calls_on():
    names, _ = configured("openai", "ollama", routing={"privacy_mode": True})

    assert leaders(names, "best") == ["big:latest"]
    for name in ("gpt-4o", "giant:cloud", "ollama/unlisted:1b-cloud"):
        with pytest.raises(GatewayError, match="Privacy mode"):
            names.resolve(name)


PRIVATE = {"routing": {"privacy_mode": True}}


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"tiers": {"answer": ["ollama/big", "openai/o3"]}, **PRIVATE}, "tiers.answer.*hosted"),
        ({"tasks": {"general": ["o3"]}, **PRIVATE}, "tasks.general.*hosted"),
        ({"redaction": {"sidecar_url": "https://detector.example.com"}, **PRIVATE}, "sidecar_url"),
        ({"routing": {"privacy_mode": True, "preset": "all-hosted"}}, "routing.preset"),
        ({"routing": {"preset": "all-lcoal"}}, "all-local"),
        ({"tiers": {"answer": ["openai/o3", "openai/o3"]}}, "fallback_duplicate_model"),
        ({"tiers": {"embeddings": ["anthropic/claude-sonnet-4-5"]}}, "no embeddings"),
        ({"tasks": {"summarisation": ["answer"]}}, "summarization"),
        ({"tasks": {"general": ["validation"]}}, "no task"),
        ({"rules": {"old": ["nobody/m"]}}, "rules.old"),
        ({"aliases": {"o3": {}}}, "alias_collides_with_model"),
        ({"presets": {"house": {"answer": ["o3"]}}}, "presets.house.answer"),
    ],
)
def test_what_refuses_boot(tables, said):
    with pytest.raises(ConfigError, match=said):
        configured("openai", "anthropic", "ollama", **tables)


def test_an_instance_in_privacy_mode_asks_a_hosted_provider_nothing(start_gateway, provider):
    gateway = start_gateway(PRIVATE)
    gateway.admin("POST", "/catalog/refresh")
    meta = gateway.caller().get("/v1/meta").json()

    assert meta["features"]["privacy_mode"]
    assert [meta["features"][name] for name in ("memory", "plugins", "channels")] == [False] * 3
    assert meta["limits"] == {"tenant": {}, "key": {}}
    assert meta["configuration_id"] in gateway.cli("check").stdout
    assert gateway.caller().chat("Hi").status_code == 403
    assert not provider.requests
    assert not provider.listings


def test_a_provider_that_is_down_does_not_stop_a_start(start_gateway, provider):
    down = {"kind": "vllm", "base_url": f"http://127.0.0.1:{free_port()}/v1"}
    changes = {"providers": {"down": down}, "rules": {"old": ["its-model"]}}

    health = start_gateway(changes).caller().get("/v1/health").json()

    assert health["status"] == "degraded"
    assert [rule["name"] for rule in health["degraded_rules"]] == ["old"]
