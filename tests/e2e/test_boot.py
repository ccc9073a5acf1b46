"""Configuration is judged at boot, and each refusal names what to fix."""

import re
import resource
import stat

import pytest

from tests.support.gateway import Caller, Gateway, merged, provider_config
from tests.support.provider import Provider, Reply
from tests.support.samples import LETTER, refusal


def refused_boot(gateway):
    result = gateway.cli("serve", "--port", str(gateway.port))
    said = result.stdout + result.stderr
    assert result.returncode != 0
    assert "Traceback" not in said
    return said


@pytest.mark.parametrize(
    ("changes", "env", "advice"),
    [
        ({"redaction": {"profil": "strict"}}, {}, "profile"),
        ({"redaction": {"profile": "paranoid"}}, {}, "redaction.profile"),
        ({"providers": {"openai": {"keys": None}}}, {}, "providers.openai"),
        ({}, {"PROVIDER_KEY_TEST": None}, "PROVIDER_KEY_TEST"),
        ({"providers": {"openai": {"keys": ["sk-written-in-place"]}}}, {}, "env:"),
        ({"providers": {"local": {"kind": "ollama"}}}, {}, "base_url"),
        ({"tiers": {"answer": ["nobody/test-model"]}}, {}, "nobody"),
        ({}, {"NYMGATE_ADMIN_KEY": "short"}, "NYMGATE_ADMIN_KEY"),
    ],
)
def test_a_bad_setting_refuses_boot(default_config, tmp_path, changes, env, advice):
    said = refused_boot(Gateway(tmp_path, merged(default_config, changes), env))

    assert advice in said
    assert "sk-written-in-place" not in said


def test_a_store_opened_with_another_secret_refuses_boot(start_gateway):
    gateway = start_gateway()
    gateway.stop()
    gateway.env["NYMGATE_SECRET"] = "another-secret-0123456789abcdefghijkl"

    assert "NYMGATE_SECRET" in refused_boot(gateway)


def test_a_first_start_with_nothing_configured_shows_its_keys_once(start_gateway):
    gateway = start_gateway({"providers": None}, env={"NYMGATE_ADMIN_KEY": None})
    root, key = (re.search(rf"\b{p}-[\w-]{{20,}}", gateway.logs)[0] for p in ("nga", "ng"))
    gateway.log_path.unlink()
    gateway.restart()
    caller = Caller(gateway, "", "", key)

    assert key not in gateway.logs
    assert gateway.admin("GET", "/tenants", key=root).status_code == 200
    assert caller.chat(LETTER, model="echo").status_code == 200
    assert refusal(caller.chat(LETTER, model="gpt-4o-mini")) == (503, "not_configured")
    assert caller.get("/v1/health").json()["status"] == "ok"
    [secret] = gateway.data_dir.glob("*secret*")
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600


@pytest.fixture
def runtime():
    with Provider(models=["smol:latest"]) as runtime:
        yield runtime


def local(runtime, model):
    table = provider_config(runtime, "ollama", keys=None)
    return {"providers": {"local": table}, "tiers": {"answer": [f"local/{model}"]}}


def test_a_model_that_ollama_lacks_refuses_boot(default_config, tmp_path, runtime):
    gateway = Gateway(tmp_path, merged(default_config, local(runtime, "qwen3:4b")))

    assert "ollama pull qwen3:4b" in refused_boot(gateway)


def test_a_local_runtime_needs_no_key_and_no_latest_tag(start_gateway, runtime):
    caller = start_gateway(local(runtime, "smol")).caller()

    assert caller.chat(LETTER, model="answer").status_code == 200
    assert "authorization" not in runtime.last.headers
    assert "varga" not in runtime.wire.lower()


def test_a_model_removed_after_boot_is_not_retried(start_gateway, runtime):
    caller = start_gateway(local(runtime, "smol")).caller()
    missing = {"error": {"message": "model 'smol' not found", "type": "not_found_error"}}
    runtime.default = Reply(status=404, body=missing)

    response = caller.chat("Hello", model="answer")

    assert response.status_code == 404
    assert "ollama pull smol" in response.text
    assert len(runtime.requests) == 1


def test_a_runtime_that_is_down_is_worth_a_retry(start_gateway, runtime):
    caller = start_gateway(local(runtime, "smol")).caller()
    runtime.close()

    response = caller.chat("Hello", model="answer")

    assert response.status_code == 502
    assert response.headers.get("x-should-retry") != "false"


def test_a_shell_s_low_limit_on_open_files_is_raised(start_gateway):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
    try:
        gateway = start_gateway()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

    assert gateway.tree[0].rlimit(resource.RLIMIT_NOFILE)[0] == min(hard, 65_536)
