"""One sidecar, provider and gateway serve the whole session; each test gets its own tenant."""

import contextlib

import pytest

from tests.support.gateway import Gateway, Sidecar, merged, provider_config
from tests.support.provider import Provider

pytest_plugins = ["tests.support.backends"]


@pytest.fixture(scope="session")
def sidecar(tmp_path_factory):
    with Sidecar(tmp_path_factory.mktemp("sidecar")) as sidecar:
        yield sidecar


@pytest.fixture(scope="session")
def shared_provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider):
    """The provider behind every gateway here, with nothing recorded or scripted yet."""
    shared_provider.reset()
    return shared_provider


@pytest.fixture(scope="session")
def default_config(sidecar, shared_provider):
    """Serves `test-model` as `openai/`, `anthropic/` and, speaking only chat, `mistral/`."""
    kinds = ("openai", "anthropic", "mistral")
    return {
        "log_level": "debug",
        "providers": {kind: provider_config(shared_provider, kind) for kind in kinds},
        "redaction": {"sidecar_url": sidecar.url},
    }


@pytest.fixture(scope="session")
def new_gateway(default_config, tmp_path_factory):
    """Makes a gateway, not yet started, with these changes to the default configuration."""

    def new(changes=None, env=None):
        config = merged(default_config, changes or {})
        return Gateway(tmp_path_factory.mktemp("gateway"), config, env)

    return new


@pytest.fixture(scope="session")
def gateway(new_gateway):
    with new_gateway() as gateway:
        yield gateway


@pytest.fixture
def caller(gateway, provider):
    return gateway.caller()


@pytest.fixture
def start_gateway(new_gateway, provider):
    """Starts a gateway of the test's own."""
    with contextlib.ExitStack() as running:

        def start(changes=None, env=None):
            return running.enter_context(new_gateway(changes, env))

        yield start
