import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.conversation import APIS, Chat, Messages, Responses
from tests.support.detector import Detector
from tests.support.loopback import LoopbackServer

TRANSLATED = [
    (Chat, "anthropic"),
    (Messages, "mistral"),
    (Responses, "anthropic"),
    (Responses, "mistral"),
]
ROUTES = [(api, api.native_model.split("/")[0]) for api in APIS] + TRANSLATED


@pytest.fixture(params=APIS, ids=lambda api: api.__name__.lower())
def api(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def stream(request):
    return request.param


@pytest.fixture(params=ROUTES, ids=lambda route: f"{route[0].__name__.lower()}-to-{route[1]}")
def converse(request, caller):
    """Opens a conversation on each API, to its own kind of provider and through translation."""
    api, provider_name = request.param
    return lambda **options: api(caller, f"{provider_name}/test-model", **options)


@pytest.fixture
def elsewhere():
    """A server that the gateway was never told about."""
    with LoopbackServer() as server:
        yield server


@pytest.fixture(scope="session")
def scripted_pair(new_gateway):
    with Detector() as detector:
        changes = {"redaction": {"sidecar_url": detector.url, "timeout": 1}}
        with new_gateway(changes) as gateway:
            yield detector, gateway


@pytest.fixture
def detector(scripted_pair):
    detector, _ = scripted_pair
    detector.reset()
    return detector


@pytest.fixture
def scripted_caller(scripted_pair, detector, provider):
    """A caller of a gateway that asks `detector` in place of the real sidecar."""
    _, gateway = scripted_pair
    return gateway.caller()


@pytest.fixture(scope="session")
def example_plugin(tmp_path_factory):
    """The environment in which it is installed, as a user would install it."""
    example, site = Path(__file__).parents[2] / "examples/plugin", tmp_path_factory.mktemp("site")
    options = ["--quiet", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, example], check=True)
    return {"PYTHONPATH": str(site)}
