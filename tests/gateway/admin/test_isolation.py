"""Every admin route keeps to its plane, its scope and its tenant."""

import pytest

from tests.support.admin_routes import OPERATIONS, label, listed, path_of
from tests.support.backends import each_database
from tests.support.samples import refusal

OF_A_TENANT = [operation for operation in OPERATIONS if "tenant" in operation.param_convertors]
# A route that names no tenant is for root, unless it is listed here.
FOR_ANY_ADMIN = {"/meta", "/status", "/metrics/snapshot", "/openapi.json", "/catalog/refresh"}


def told(response):
    error = response.json()["error"]
    return response.status_code, error["code"], error["message"]


def test_the_route_table_is_read():
    assert {"POST /admin/v1/tenants", "GET /admin/v1/audit"} <= set(map(label, OPERATIONS))
    assert len(OF_A_TENANT) > 10


@pytest.mark.parametrize("operation", OPERATIONS, ids=label)
def test_a_data_key_is_on_the_wrong_plane(gateway, caller, operation):
    path = path_of(operation, tenant=caller.tenant_id, id=caller.key_id)

    as_data = gateway.admin(operation.method, path, {}, key=caller.key)
    as_nobody = gateway.admin(operation.method, path, {}, key="nga-unknown")

    assert refusal(as_data) == (401, "wrong_plane")
    assert refusal(as_nobody) == (401, "invalid_api_key")


@each_database
def test_another_tenant_looks_like_a_missing_one(backend):
    [gateway] = backend.start()
    owner, stranger = gateway.caller(), gateway.caller(plane="admin")
    name = gateway.admin("GET", f"/tenants/{owner.tenant_id}").json()["name"]

    for operation in OF_A_TENANT:
        paths = [
            path_of(operation, tenant=t, id=owner.key_id) for t in (owner.tenant_id, name, "x")
        ]
        answers = {told(gateway.admin(operation.method, p, {}, key=stranger.key)) for p in paths}

        assert answers == {(404, "resource_not_found", "There is no such tenant.")}, paths
    assert owner.chat("Still here?").is_success


def test_another_tenants_id_is_missing_under_ones_own_tenant(gateway, caller):
    stranger = gateway.caller(plane="admin")
    owned = f"/tenants/{caller.tenant_id}"
    # No event of this type is ever raised for this tenant, so nothing is sent.
    fields = {"url": "https://hooks.invalid/", "events": ["debug_capture.disabled"]}
    hook = gateway.create(f"{owned}/webhooks", fields)

    for operation in OF_A_TENANT:
        for foreign in (caller.key_id, hook["id"]) if "id" in operation.param_convertors else ():
            path = path_of(operation, tenant=stranger.tenant_id, id=foreign)
            answer = gateway.admin(operation.method, path, {}, key=stranger.key)

            assert answer.status_code == (403 if operation.root else 404), label(operation)
    assert caller.chat("Still here?").is_success
    assert [each["id"] for each in listed(gateway, f"{owned}/webhooks")] == [hook["id"]]


@pytest.mark.parametrize("operation", [o for o in OPERATIONS if o not in OF_A_TENANT], ids=label)
def test_the_instance_is_for_root(gateway, operation):
    path = path_of(operation)

    answer = gateway.admin(operation.method, path, {}, key=gateway.caller(plane="admin").key)

    assert refusal(answer) == (
        (200, None) if path in FOR_ANY_ADMIN else (403, "insufficient_scope")
    )
