import pytest

from tests.support.accounts import PRICED
from tests.support.backends import SECRET, Redis
from tests.support.gateway import Gateway, merged


@pytest.fixture(scope="package", params=["embedded", "shared"])
def gateway(request, default_config, tmp_path_factory):
    """With prices, on each back end. `mistral/test-model` has no price."""
    config = merged(default_config, PRICED)
    config["tiers"] = {"answer": ["openai/test-model", "anthropic/test-model"]}
    if request.param == "shared":
        redis = Redis().__enter__()
        request.addfinalizer(redis.__exit__)
        database = request.getfixturevalue("postgres").new_database()
        config["storage"] = {"database_url": database, "redis_url": redis.url}
    with Gateway(tmp_path_factory.mktemp("gateway"), config, {"NYMGATE_SECRET": SECRET}) as gateway:
        yield gateway
