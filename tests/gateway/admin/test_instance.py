"""/meta, /status and /metrics/snapshot."""

from tests.support.backends import PASSWORD, SECRET
from tests.support.gateway import ADMIN_KEY, PROVIDER_KEY


def test_meta_shows_root_the_settings_and_no_secret(shared_backend):
    token = "metrics-token-for-tests"
    changes = {
        "server": {"metrics_token": "env:METRICS_TOKEN"},
        "redaction": {"deny": {"PROJECT": ["Bluefinch"]}, "patterns": {"TICKET": ["Wren-[0-9]+"]}},
        "cache": {"size_mb": 7},
    }
    [gateway] = shared_backend.start(changes, {"METRICS_TOKEN": token})

    meta, status = gateway.admin("GET", "/meta"), gateway.admin("GET", "/status")

    settings = meta.json()["settings"]
    assert meta.json()["caller"]["scope"] == "root"
    assert (settings["cache"]["size_mb"], settings["providers"]["openai"]["kind"]) == (7, "openai")
    assert settings["redaction"]["deny"] == {"PROJECT": ["***"]}
    for secret in (PASSWORD, SECRET, ADMIN_KEY, PROVIDER_KEY, token, "Bluefinch", "Wren"):
        assert secret not in meta.text + status.text


def test_meta_tells_a_tenants_admin_who_it_is(gateway, caller):
    admin = gateway.caller(caller.tenant_id, plane="admin")

    meta = gateway.admin("GET", "/meta", key=admin.key).json()

    assert meta["settings"] is None
    assert meta["configuration_id"] == caller.get("/v1/meta").json()["configuration_id"]
    assert meta["caller"] == {
        "key_id": admin.key_id,
        "key_name": "test",
        "scope": "tenant",
        "tenant_id": caller.tenant_id,
    }


def test_status_reports_health(start_gateway):
    assert start_gateway().admin("GET", "/status").json()["status"] == "ok"


def test_the_snapshot_counts_requests(gateway, caller):
    def chats():
        return sum(
            sample["value"]
            for metric in gateway.admin("GET", "/metrics/snapshot").json()["data"]
            for sample in metric["samples"]
            if sample["name"] == "nymgate_requests_total"
            and sample["labels"] == {"route": "/v1/chat/completions", "status": "200"}
        )

    before = chats()
    caller.chat("Hello")

    assert chats() == before + 1
