import socket
import subprocess

import pytest

from tests.support.gateway import Sidecar, bearer
from tests.support.process import NYMGATE, clean_environment


class Guarded(Sidecar):
    def command(self):
        self.http.headers.update(bearer("t0ken"))
        return [*super().command(), "--recognizer", "MacAddressRecognizer"]


def refusal(*arguments):
    command = [NYMGATE, "sidecar", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=clean_environment())
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("variable", ["SIDECAR_TOKEN", "NYMGATE_SIDECAR_TOKEN"])
def test_it_serves_with_a_token_and_extras(tmp_path, variable):
    with Guarded(tmp_path, {variable: "t0ken"}) as sidecar:
        body = {"texts": ["00:1a:2b:3c:4d:5e"], "categories": ["MAC_ADDRESS"], "tenant": "a"}
        spans = sidecar.http.post("/v1/detect", json=body).json()["spans"]
        assert spans == [[[0, 17, "MAC_ADDRESS", True]]]
        assert sidecar.http.get("/healthz", headers=bearer("other")).status_code == 401


def test_beyond_loopback_it_needs_a_token():
    assert "set SIDECAR_TOKEN" in refusal("--host", "0.0.0.0")


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"cannot listen on 127.0.0.1:{port}" in refusal("--port", port)
