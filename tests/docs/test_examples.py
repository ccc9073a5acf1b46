"""The manual's shell and Python examples run, against a fresh gateway."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.gateway import Gateway, provider_config
from tests.support.pages import PAGES, addressed_to, blocks, run_python
from tests.support.process import SCRIPTS, dead_end
from tests.support.provider import Provider, Reply

# An example that holds one of these is not run here.
NEEDS_MORE = {
    "the build, or Docker": ("make ", "pip install", "docker ", "python -m "),
    "a vendor's own address": ("sk-...", "PROVIDER_KEY_ACME"),
    "the reader's own files": ("nymgate compare", "customers.csv", "labelled.jsonl"),
    "a server of its own": ("nymgate serve", "nymgate sidecar", "uvicorn "),
    "a delivery to check": ("Webhook(secret)",),
}
# An error status has to fail the script.
STRICT_SHELL = 'set -euo pipefail\ncurl() { command curl --fail --show-error "$@"; }\n'


def runnable(text, language):
    needs = [need for reason in NEEDS_MORE.values() for need in reason]
    return [code for code in blocks(text, language) if not any(need in code for need in needs)]


def pages_with(language):
    """The clients' pages have tests of their own, with the real clients."""
    pages = [page for page in PAGES if page.parent.name != "clients"]
    return [pytest.param(p, id=p.stem) for p in pages if runnable(p.read_text(), language)]


def answer(request):
    if "response_format" in request.json:
        return Reply(json.dumps({"name": "A name", "email": "An address"}))
    return Reply("An answer.")


@pytest.fixture(scope="module")
def fresh(sidecar, tmp_path_factory):
    with Provider() as provider:
        provider.default = answer
        config = {
            "providers": {kind: provider_config(provider, kind) for kind in ("openai", "mistral")},
            "tiers": {tier: ["openai/test-model"] for tier in ("answer", "embeddings")},
            "memory": {"enabled": True},
            "reflection": {"enabled": True},
            "webhooks": {"allow": ["127.0.0.1"]},
            "redaction": {"sidecar_url": sidecar.url},
        }
        variables = {"NYMGATE_SECRET": "a-secret-for-tests-0123456789"}
        with Gateway(tmp_path_factory.mktemp("gateway"), config, variables) as gateway:
            gateway.create("/tenants", {"name": "default"})
            yield gateway


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_shell_examples_run(fresh, page, tmp_path):
    caller = fresh.caller()
    text = addressed_to(caller, page).replace("https://hooks.example", dead_end().url)
    shutil.copy(fresh.config_file(), tmp_path / "nymgate.toml")
    path = os.pathsep.join([SCRIPTS, fresh.env["PATH"]])

    done = subprocess.run(
        ["bash", "-c", STRICT_SHELL + "".join(runnable(text, "sh"))],
        cwd=tmp_path,
        env=fresh.env | {"PATH": path, "NYMGATE_KEY": caller.key},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(fresh, page):
    caller = fresh.caller()

    for example in runnable(addressed_to(caller, page), "python"):
        done = run_python(example, **fresh.env, NYMGATE_KEY=caller.key)
        assert done.returncode == 0, done.stderr
