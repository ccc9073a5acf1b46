"""One gateway in front of two providers, `first` and `second`, in the flavour of each API."""

import pytest

from tests.support.gateway import Gateway, provider_config
from tests.support.process import free_port
from tests.support.provider import Provider

POOL = {f"PROVIDER_KEY_{name}": f"pool-key-{name.lower()}-0123456789" for name in "ABC"}


@pytest.fixture(scope="session")
def pair():
    with Provider() as first, Provider() as second:
        yield first, second


@pytest.fixture
def first(pair):
    pair[0].reset()
    return pair[0]


@pytest.fixture
def second(pair):
    pair[1].reset()
    return pair[1]


@pytest.fixture(scope="session")
def routed_gateway(pair, sidecar, tmp_path_factory):
    first, second = pair
    providers = {}
    for kind in ("openai", "anthropic"):
        nowhere = f"http://127.0.0.1:{free_port()}/v1"
        providers |= {
            f"first-{kind}": provider_config(first, kind),
            f"second-{kind}": provider_config(second, kind),
            f"impatient-{kind}": provider_config(first, kind, timeout=0.3, stall_timeout=0.3),
            f"absent-{kind}": provider_config(first, kind) | {"base_url": nowhere},
        }
    providers["inside"] = provider_config(first, trusted=True)
    config = {
        "providers": providers,
        "routing": {"backoff": 0.01, "breaker_cooldown": 2},
        "redaction": {"sidecar_url": sidecar.url},
    }
    with Gateway(tmp_path_factory.mktemp("gateway"), config, POOL) as gateway:
        yield gateway


@pytest.fixture
def caller(routed_gateway, first, second):
    return routed_gateway.caller()
