import json
import subprocess
import sys

import pytest

from tests.support.gateway import Gateway, merged, provider_config
from tests.support.process import dead_end, free_port


@pytest.fixture
def configured(sidecar, provider, tmp_path):
    """A gateway that is never started, with one provider that speaks only chat."""

    def make(changes=None):
        main = provider_config(provider, "deepseek")
        config = {"providers": {"main": main}, "redaction": {"sidecar_url": sidecar.url}}
        return Gateway(tmp_path, merged(config, changes or {}))

    return make


def results(report, **wanted):
    return {check["result"] for check in report["checks"] if wanted.items() <= check.items()}


def test_it_passes_with_no_provider_and_every_native_field_is_really_sent(configured):
    done = configured({"providers": None}).cli("verify", "--json")

    assert done.returncode == 0, done.stdout + done.stderr
    checks = json.loads(done.stdout)["checks"]
    native = {(c["provider"], c["route"]) for c in checks if c["route"] == c["sent_to"]}
    unsent = {
        check["place"]
        for check in checks
        if (check["provider"], check["route"]) in native and check["result"] != "masked"
    }
    assert len(native) == 9 and unsent == {"image"}
    assert {c["streamed"] for c in checks if c["restored"]} == {False, True}
    assert any(c["route"] == "/v1/responses" and c["sent_to"] == "/v1/messages" for c in checks)


def test_it_follows_the_operators_policy_and_touches_nothing_of_theirs(
    configured, provider, tmp_path
):
    (tmp_path / "terms.txt").write_text("Bluebird email archive\ncontent\n")
    nowhere = f"127.0.0.1:{free_port()}"
    channel = {"kind": "webhook", "key": "env:UNSET", "secret": "env:UNSET", "senders": []}
    gateway = configured(
        {
            "storage": {"database_url": f"postgresql://{nowhere}/x", "redis_url": "env:UNSET"},
            "channels": {"hook": channel},
            "providers": {
                "main": {"keys": ["env:UNSET"]},
                "gpu": provider_config(provider, "vllm", trusted=True),
            },
            "tiers": {"answer": ["main/large"]},
            "rules": {"*": ["gpu/small"]},
            "redaction": {
                "categories": ["EMAIL", "CARD", "SECRET"],
                "actions": {"CARD": "block", "SECRET": "mask"},
                "deny_files": {"PROJECT": ["terms.txt"]},
                "patterns": {"STAFF_ID": [r"E-\d{6}"]},
            },
        }
    )
    dead_end().requests.clear()

    done = gateway.cli("verify", "--json", "--value", "E-104729")

    assert done.returncode == 0, done.stdout[:3000] + done.stderr
    report = json.loads(done.stdout)
    for label in ("SECRET", "PROJECT term 1", "PROJECT term 2", "--value 1"):
        assert results(report, provider="main", values=[label]) == {"masked"}
    assert results(report, provider="main", values=["CARD"]) == {"refused"}
    assert results(report, provider="gpu", place="prompt") == {"trusted"}
    assert "Bluebird" not in done.stdout and "104729" not in done.stdout
    assert not (provider.requests or provider.listings or dead_end().requests)
    assert not gateway.data_dir.exists()


def test_the_profile_off_fails_and_is_named_as_the_cause(configured):
    done = configured({"redaction": {"profile": "off"}}).cli("verify")

    assert done.returncode == 1
    assert "LEAKED" in done.stdout and 'profile = "off"' in done.stdout.splitlines()[-1]


def test_a_value_that_the_policy_misses_is_a_leak(configured):
    gateway = configured({"redaction": {"categories": ["EMAIL"]}})

    done = gateway.cli("verify", "--value", "Operation Bluebird")

    assert done.returncode == 1
    assert "Leaked at main /v1/chat/completions, prompt: --value 1" in done.stdout


def test_a_detector_that_is_down_is_no_pass(configured):
    gateway = configured({"redaction": {"sidecar_url": f"http://127.0.0.1:{free_port()}"}})

    done = gateway.cli("verify")

    assert done.returncode == 1 and "The detector cannot be reached" in done.stderr


BROKEN_GATEWAY = """
from nymgate.cli import main
from nymgate_middleware.redaction.restoring import Restoring
from nymgate_middleware.wire.chat import Chat

Chat.walk_request = lambda api, body, walk: walk.enter(body, api.request, skip="prediction")
Restoring.restore = lambda *_, **__: False
main()
"""


def test_it_finds_a_field_that_is_not_scanned_and_an_answer_that_is_not_restored(configured):
    gateway = configured({"redaction": {"categories": ["EMAIL"]}})
    command = [sys.executable, "-c", BROKEN_GATEWAY, "verify", "--json", "--config"]

    done = subprocess.run([*command, gateway.config_file()], env=gateway.env, capture_output=True)

    assert done.returncode == 1
    problems = json.loads(done.stdout)["problems"]
    leaks = [problem for problem in problems if problem.startswith("Leaked")]
    assert leaks == ["Leaked at main /v1/chat/completions, prediction: EMAIL"]
    assert "Not restored at main /v1/messages, prompt: EMAIL" in problems
