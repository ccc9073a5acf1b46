import json

import pytest

from tests.support.gateway import merged

SPACE = "x-nymgate-embedding-space"
TIER = {"tiers": {"embeddings": ["openai/small"]}}


def embed(caller, model="openai/small", headers=None, **fields):
    return caller.post("/v1/embeddings", {"model": model, "input": "Hi", **fields}, headers=headers)


def space(caller, *arguments, **fields):
    return embed(caller, *arguments, **fields).raise_for_status().headers[SPACE]


def test_the_space_covers_model_dimensions_tenant_and_policy(gateway, caller):
    usual = space(caller)
    assert usual == space(gateway.caller(caller.tenant_id), encoding_format="base64")
    others = [space(caller, "openai/large"), space(caller, dimensions=8), space(gateway.caller())]
    stricter = {"redaction": {"profile": "strict"}}
    gateway.admin("PATCH", f"/tenants/{caller.tenant_id}", stricter).raise_for_status()
    assert len({usual, *others, space(caller)}) == 5


def test_the_detectors_version_has_a_header_of_its_own(caller, sidecar):
    version = sidecar.http.get("/healthz").json()["version"]
    assert embed(caller).headers["x-nymgate-detector-version"] == version


def test_another_space_is_refused_before_a_provider_is_called(caller, provider):
    usual = space(caller)
    assert embed(caller, headers={SPACE: usual}).status_code == 200
    provider.reset()
    refused = embed(caller, "openai/large", headers={SPACE: usual})
    assert refused.status_code == 409
    assert refused.json()["error"]["code"] == "embedding_space_mismatch"
    assert refused.headers[SPACE] not in ("", usual)
    assert not provider.requests


def test_input_that_is_not_redacted_lies_in_one_space_for_everyone(start_gateway):
    off = start_gateway({"redaction": {"profile": "off"}})
    trusted = start_gateway({"providers": {"openai": {"trusted": True}}})
    assert space(off.caller()) == space(off.caller()) == space(trusted.caller())
    assert embed(trusted.caller()).headers["x-nymgate-detector-version"] == "none"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"tiers": {"embeddings": ["openai/large"]}}, "the model was small and is now large"),
        ({"redaction": {"profile": "strict"}}, "the redaction policy has changed"),
        ({"providers": {"openai": {"trusted": True}}}, "the input is no longer redacted"),
    ],
)
def test_a_changed_tier_refuses_boot_until_it_is_accepted(start_gateway, changes, reason):
    gateway = start_gateway(TIER)
    caller = gateway.caller()
    before = space(caller, "embeddings")
    gateway.stop()
    gateway.config = merged(gateway.config, changes)
    for command in (["serve", "--port", "0"], ["check"]):
        refused = gateway.cli(*command)
        assert refused.returncode == 1
        assert reason in refused.stderr and "`nymgate reindex`" in refused.stderr
    assert json.loads(gateway.cli("reindex").stdout)["changed"] is True
    gateway.start()
    assert space(caller, "embeddings") != before


def test_settings_that_leave_vectors_alone_leave_the_space_alone(start_gateway):
    gateway = start_gateway(TIER)
    caller = gateway.caller()
    before = space(caller, "embeddings")
    changes = {"redaction": {"timeout": 3}, "tiers": {"embeddings": ["mistral/small"]}}
    gateway.config = merged(gateway.config, changes)
    gateway.restart()
    assert space(caller, "embeddings") == before
