import pytest

from tests.gateway.providers.translation.bridge import Bridge


@pytest.fixture(scope="session")
def shared_bridge(shared_provider):
    with Bridge(shared_provider) as bridge:
        yield bridge


@pytest.fixture
def bridge(shared_bridge, provider):
    return shared_bridge
