"""The Dockerfile and the Compose files, as far as they can be checked without a Docker engine."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nymgate.config.load import load_settings
from nymgate.detector.connection import remote_address
from tests.support.backends import program
from tests.support.gateway import Sidecar, bearer
from tests.support.process import clean_environment, free_port

ROOT = Path(__file__).parents[2]
SECRETS = ("NYMGATE_SECRET", "SIDECAR_TOKEN", "POSTGRES_PASSWORD", "REDIS_PASSWORD")


@pytest.fixture(params=["compose.yaml", "compose.replicas.yaml"])
def compose_file(request, tmp_path):
    """In a copy of the folder, away from a developer's own `.env`."""
    shutil.copytree(ROOT / "configs", tmp_path / "configs", ignore=shutil.ignore_patterns(".env"))
    return tmp_path / "configs" / request.param


def resolve(compose_file):
    command = [program("docker-compose"), "-f", compose_file, "config", "--format", "json"]
    return subprocess.run(command, env=clean_environment(), capture_output=True, text=True)


@pytest.fixture
def project(compose_file):
    lines = [f"{name}={name.lower()}-0123456789\n" for name in (*SECRETS, "OPENAI_API_KEY")]
    compose_file.with_name(".env").write_text("".join(lines))
    result = resolve(compose_file)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def healthy(target, env, port):
    stage = (ROOT / "Dockerfile").read_text().partition(f" AS {target}\n")[2]
    _, *arguments = json.loads(re.search(r"HEALTHCHECK .*\n +CMD (.*)", stage)[1])
    command = [sys.executable, *(argument.replace("8090", str(port)) for argument in arguments)]
    env = env | {"NYMGATE_SERVER__PORT": str(port)}
    return subprocess.run(command, env=env, capture_output=True).returncode == 0


def test_no_secret_has_a_default(compose_file):
    result = resolve(compose_file)

    assert result.returncode != 0
    assert "required variable" in result.stderr


def test_the_detector_has_no_way_out_and_no_provider_key(project):
    sidecar = project["services"]["sidecar"]

    assert all(project["networks"][name]["internal"] for name in sidecar["networks"])
    assert list(sidecar["environment"]) == ["SIDECAR_TOKEN"]


def test_one_port_is_published_and_on_loopback(project):
    [port] = [port for each in project["services"].values() for port in each.get("ports", [])]

    assert port["host_ip"] == "127.0.0.1"


def test_the_gateway_accepts_its_environment(project, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in project["services"]["gateway"]["environment"].items():
        monkeypatch.setenv(name, value)

    settings = load_settings(None)

    token = project["services"]["sidecar"]["environment"]["SIDECAR_TOKEN"]
    assert remote_address(settings.redaction) == ("http://sidecar:8090", token)
    assert "openai" in settings.providers
    assert bool(settings.storage.database_url) == ("postgres" in project["services"])
    assert bool(settings.storage.redis_url) == ("redis" in project["services"])


def test_the_health_checks_tell_a_live_process_from_none(gateway, tmp_path):
    sidecar = Sidecar(tmp_path, {"SIDECAR_TOKEN": "token-0123456789"})
    sidecar.http.headers.update(bearer("token-0123456789"))
    with sidecar:
        assert healthy("sidecar", sidecar.env, sidecar.port)
    assert not healthy("sidecar", sidecar.env, sidecar.port)
    assert healthy("gateway", gateway.env, gateway.port)
    assert not healthy("gateway", gateway.env, free_port())


def test_the_image_has_the_tested_versions_and_no_test_tools():
    def pins(name):
        return set(re.findall(r"^\S+==\S+", (ROOT / name).read_text(), re.MULTILINE))

    runtime = pins("requirements-runtime.lock")

    assert runtime < pins("requirements.lock")
    assert not {"pytest", "mypy", "openai"} & {pin.partition("==")[0] for pin in runtime}
