"""Keys open their own plane and tenant only, and outlive a restart."""

import http.client
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.gateway import ADMIN_KEY, bearer
from tests.support.process import eventually
from tests.support.samples import CHAT, EMAIL, LETTER, body_for, refusal

HELLO = body_for(CHAT, "Hello")


@pytest.mark.parametrize("header", ["authorization", "x-api-key", "api-key"])
def test_a_key_is_taken_from_any_of_the_three_headers(gateway, caller, header):
    value = f"Bearer {caller.key}" if header == "authorization" else caller.key

    assert gateway.http.post(CHAT, json=HELLO, headers={header: value}).status_code == 200


def test_each_key_opens_only_its_own_plane(gateway, caller, provider):
    admin = gateway.caller(caller.tenant_id, plane="admin")

    assert (caller.key[:3], admin.key[:4]) == ("ng-", "nga-")
    assert refusal(gateway.admin("GET", "/tenants", key=caller.key)) == (401, "wrong_plane")
    for key in (admin.key, ADMIN_KEY):
        assert refusal(gateway.http.post(CHAT, json=HELLO, headers=bearer(key))) == (
            401,
            "wrong_plane",
        )
    assert not provider.requests


def test_missing_unknown_revoked_and_expired_keys_look_alike(gateway, provider):
    revoked = gateway.caller()
    expired = gateway.caller(expires_at=(datetime.now(UTC) + timedelta(seconds=3)).isoformat())
    assert revoked.chat("Hello").status_code == expired.chat("Hello").status_code == 200

    deleted = gateway.admin("DELETE", f"/tenants/{revoked.tenant_id}/keys/{revoked.key_id}")
    assert deleted.status_code == 204
    assert revoked.chat("Hello").status_code == 401
    eventually(lambda: expired.get("/v1/models").status_code == 401, timeout=10)

    attempts = [{}, bearer("ng-unknown"), bearer(revoked.key), bearer(expired.key)]
    responses = [gateway.http.post(CHAT, json=HELLO, headers=headers) for headers in attempts]
    assert {refusal(response) for response in responses} == {(401, "invalid_api_key")}
    assert len({response.json()["error"]["message"] for response in responses}) == 1
    assert len(provider.requests) == 2


def test_a_key_is_shown_once(gateway, caller):
    listing = gateway.admin("GET", f"/tenants/{caller.tenant_id}/keys")

    assert [key["id"] for key in listing.json()["data"]] == [caller.key_id]
    assert caller.key not in listing.text


def test_a_tenants_admin_sees_no_other_tenant(gateway, caller):
    key = gateway.caller(plane="admin").key
    keys = f"/tenants/{caller.tenant_id}/keys"

    for method, path, body in [
        ("GET", f"/tenants/{caller.tenant_id}", None),
        ("GET", keys, None),
        ("POST", keys, {"name": "mine"}),
        ("DELETE", f"{keys}/{caller.key_id}", None),
    ]:
        assert refusal(gateway.admin(method, path, body, key)) == (404, "resource_not_found")
    assert refusal(gateway.admin("POST", "/tenants", {"name": "x"}, key)) == (
        403,
        "insufficient_scope",
    )
    assert caller.chat("Hello").status_code == 200


def test_a_key_with_a_model_list_reaches_only_those(gateway, provider):
    caller = gateway.caller(models=["openai/test-model"])

    assert caller.chat("Hello").status_code == 200
    assert refusal(caller.chat("Hello", model="mistral/test-model")) == (403, "model_not_allowed")
    assert len(provider.requests) == 1


def test_suspending_a_tenant_stops_its_keys_until_it_is_active_again(gateway, caller):
    def set_status(status):
        gateway.admin(
            "PATCH", f"/tenants/{caller.tenant_id}", {"status": status}
        ).raise_for_status()
        return caller.chat("Hello").status_code

    assert set_status("suspended") in (401, 403)
    assert set_status("active") == 200


def test_metrics_need_an_admin_key_or_the_metrics_token(start_gateway):
    token = "metrics-token-0123456789"
    gateway = start_gateway({"server": {"metrics_token": "env:SCRAPE"}}, env={"SCRAPE": token})
    attempts = [{}, bearer(gateway.caller().key), bearer(ADMIN_KEY), bearer(token)]

    statuses = [gateway.http.get("/metrics", headers=headers).status_code for headers in attempts]

    assert statuses == [401, 401, 200, 200]
    assert gateway.admin("GET", "/tenants", key=token).status_code == 401


@pytest.mark.parametrize("with_data_key", [False, True], ids=["no key", "data key"])
@pytest.mark.parametrize(
    ("target", "host"),
    [
        ("/admin/v1/tenants", "gateway/healthz?"),
        ("/admin/v1/tenants", "gateway/v1/models#"),
        ("//admin/v1/tenants", "gateway"),
        ("/admin//v1/tenants", "gateway"),
        ("/admin%2Fv1%2Ftenants", "gateway"),
        ("/%61dmin/v1/tenants", "gateway"),
        ("/v1/../admin/v1/tenants", "gateway"),
        ("/v1/%2e%2e/admin/v1/tenants", "gateway"),
        ("/healthz/../admin/v1/tenants", "gateway"),
    ],
)
def test_an_odd_url_does_not_open_the_admin_plane(gateway, caller, target, host, with_data_key):
    # http.client sends the target as it is written, where httpx would tidy it.
    connection = http.client.HTTPConnection("127.0.0.1", gateway.port)
    connection.request(
        "GET", target, headers={"host": host, **bearer(caller.key if with_data_key else "")}
    )

    assert connection.getresponse().status in (400, 401, 404)
    connection.close()


def test_keys_revocations_and_pseudonyms_survive_a_kill(start_gateway, provider):
    gateway = start_gateway()
    kept, revoked = gateway.caller(), gateway.caller()
    kept.chat(LETTER)
    gateway.admin("DELETE", f"/tenants/{revoked.tenant_id}/keys/{revoked.key_id}")

    gateway.process.kill()
    gateway.restart()

    assert EMAIL in kept.chat(LETTER).text
    assert revoked.chat(LETTER).status_code == 401
    before, after = provider.requests
    assert before.prompt == after.prompt


def test_the_command_line_lists_keys_without_their_secrets(gateway, caller):
    listed = gateway.cli("keys", "list", "--tenant", caller.tenant_id, "--json")

    assert caller.key_id in json.dumps(json.loads(listed.stdout))
    assert caller.key not in listed.stdout
