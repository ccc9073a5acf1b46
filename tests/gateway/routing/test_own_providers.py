"""A tenant's own providers, on each kind of store."""

import time

import pytest

from tests.support.backends import at
from tests.support.gateway import PROVIDER_KEY, provider_config
from tests.support.loopback import LoopbackServer
from tests.support.process import eventually
from tests.support.provider import Provider, Reply
from tests.support.routing import manage, resolves_to, route, served_by
from tests.support.samples import refusal


def test_routing_reaches_every_replica_and_survives_a_restart(backend):
    gateways = backend.start()
    caller, stranger = gateways[0].caller(), at(gateways[-1], gateways[0].caller())
    there = at(gateways[-1], caller)
    assert refusal(there.chat("Hi", model="routed")) == (404, "model_not_found")

    with Provider(["private-model"]) as own:
        fields = provider_config(
            own, name="own", prices={"private-model": {"input": 3, "output": 4}}
        )
        assert manage(caller, "POST", "/providers", fields).status_code == 201
        manage(caller, "PUT", "/aliases/mine", {"pin": "private-model"})
        route(caller, "mine")
        eventually(lambda: there.chat("Hi", model="routed").status_code == 200, timeout=5)

        own.models.append("newer-model")
        gateways[0].admin("POST", "/catalog/refresh")
        eventually(lambda: resolves_to(there, "newer-model"), timeout=5)
        gateways[-1].restart()

        assert served_by(there.chat("Hi", model="routed")) == "own/private-model"
        assert there.get("/v1/models/mine").json()["price"] == {"input": 3, "output": 4}
        for name in ("own/private-model", "private-model", "mine", "routed"):
            assert refusal(stranger.chat("Hi", model=name)) == (404, "model_not_found")
        for path in ("/v1/models", "/v1/health"):
            assert '"own' not in stranger.get(path).text.replace('"owned_by"', "")
    assert manage(caller, "DELETE", "").status_code == 204


def test_known_tenants_keep_their_routing_while_the_store_is_down(shared_backend):
    [gateway] = shared_backend.start()
    caller = gateway.caller()
    route(caller, "mistral/test-model")
    time.sleep(1)  # for the change to come round in the poll
    assert served_by(caller.chat("Hi", model="routed")) == "mistral/test-model"

    with shared_backend.postgres.stopped():
        eventually(lambda: caller.get("/v1/health").json()["store"] == "unavailable")
        assert served_by(caller.chat("Hi", model="routed")) == "mistral/test-model"
        assert caller.get("/v1/health").json()["status"] == "degraded"


def test_a_provider_is_created_changed_and_deleted_by_root_alone(caller, first, second):
    fields = provider_config(first, name="own")
    made = manage(caller, "POST", "/providers", fields).json()
    path = f"/providers/{made['id']}"
    own_admin = caller.gateway.caller(caller.tenant_id, plane="admin")
    as_tenant = own_admin.request("DELETE", f"/admin/v1/tenants/{caller.tenant_id}{path}")

    assert refusal(as_tenant) == (403, "insufficient_scope")
    assert refusal(manage(caller.gateway.caller(), "DELETE", path)) == (404, "resource_not_found")
    for name in ("own", "first-openai"):
        response = manage(caller, "POST", "/providers", fields | {"name": name})
        assert refusal(response) == (409, "conflict")
    assert PROVIDER_KEY not in manage(caller, "GET", "/providers").text

    assert manage(caller, "PATCH", path, {"base_url": second.base_url}).status_code == 200
    assert served_by(caller.chat("Hi", model="own/test-model")) == "own/test-model"
    assert (len(first.requests), len(second.requests)) == (0, 1)
    assert manage(caller, "DELETE", path).status_code == 204
    assert refusal(caller.chat("Hi", model="own/test-model")) == (404, "model_not_found")


@pytest.mark.parametrize(
    "keys", [[], ["env:NYMGATE_ADMIN_KEY"], ["sk-in-place"], ["env:PROVIDER_KEY_UNSET"]]
)
def test_its_keys_come_only_from_variables_meant_for_it(caller, first, keys):
    response = manage(caller, "POST", "/providers", provider_config(first, name="own", keys=keys))

    assert refusal(response) == (400, "invalid_request")
    assert response.json()["error"]["param"] == "keys"
    assert "sk-in-place" not in response.text


def test_its_key_files_come_only_from_the_folder(start_gateway, first, tmp_path):
    folder = tmp_path / "keys"
    folder.mkdir()
    (folder / "good").write_text("key-from-a-file\n")
    (tmp_path / "outside").write_text("not-a-provider-key\n")
    (folder / "link").symlink_to(tmp_path / "outside")
    caller = start_gateway({"routing": {"key_dir": str(folder)}}).caller()

    def status(name):
        fields = provider_config(first, name="own", keys=[f"file:{folder}/{name}"])
        return manage(caller, "POST", "/providers", fields).status_code

    assert [status(name) for name in ("../outside", "link", "absent", "good")] == [400] * 3 + [201]
    caller.chat("Hi", model="own/test-model")
    assert first.last.headers["authorization"] == "Bearer key-from-a-file"


def test_privacy_mode_set_just_before_an_outage_holds_through_it(shared_backend, provider):
    [gateway] = shared_backend.start()
    caller = gateway.caller()
    assert caller.chat("Hi").status_code == 200
    manage(caller, "PATCH", "", {"privacy_mode": True})
    time.sleep(1.5)  # for the key to be read again

    with shared_backend.postgres.stopped():
        assert refusal(caller.chat("Hi")) == (403, "model_not_allowed")
    assert len(provider.requests) == 1


def test_a_provider_that_never_gives_its_list_holds_up_no_call(start_gateway):
    caller = start_gateway().caller()
    with LoopbackServer() as silent:
        fields = {"name": "own", "kind": "vllm", "base_url": silent.url}
        silent.script(Reply(body={"data": []}))
        silent.default = Reply(delay=60)
        manage(caller, "POST", "/providers", fields)
        caller.gateway.restart()
        eventually(lambda: len(silent.requests) == 2)

        assert served_by(caller.chat("Hi")) == "openai/test-model"
        assert not silent.last.hung_up.is_set()
