import pytest

from tests.support.gateway import Gateway, merged
from tests.support.memory import ON, Person


@pytest.fixture(scope="session")
def remembering(default_config, tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("memory"), merged(default_config, ON)) as gateway:
        yield gateway


@pytest.fixture
def ana(remembering, provider):
    return Person(remembering.caller(), provider)
