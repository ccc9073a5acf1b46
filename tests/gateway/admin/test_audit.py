"""The audit log has every write, refused ones too, and nothing that a caller wrote."""

import asyncio
import contextlib
import json
import time

from nymgate.audit import log
from nymgate.audit.log import AuditEntry, AuditLog
from nymgate.storage import backlog
from nymgate.storage.pages import Cursor
from nymgate.storage.store import Store
from tests.support.admin_routes import OPERATIONS, listed, path_of
from tests.support.backends import each_database
from tests.support.gateway import ADMIN_KEY, bearer
from tests.support.process import eventually
from tests.support.samples import EMAIL


def entry_for(gateway, response):
    request_id = response.headers["x-request-id"]
    [entry] = [each for each in listed(gateway, "/audit") if each["request_id"] == request_id]
    return entry


def test_a_write_is_there_on_every_replica_once_it_is_answered(backend):
    gateways = backend.start()
    tenant = gateways[0].create("/tenants", {"name": "acme"})["id"]
    made = gateways[0].create("/tenants/acme/keys", {"name": "marked-name", "user": EMAIL})
    gateways[0].admin("GET", "/tenants")
    gateways[0].admin("DELETE", f"/tenants/{tenant}/keys/{made['key']['id']}")
    gateways[0].admin("DELETE", f"/tenants/{tenant}")

    entries = listed(gateways[-1], "/audit", tenant_id=tenant, order="asc")

    assert [(each["action"], each["status"], each["resource_id"]) for each in entries] == [
        ("create_tenant", 201, tenant),
        ("create_key", 201, made["key"]["id"]),
        ("revoke_key", 204, made["key"]["id"]),
        ("delete_tenant", 204, None),
    ]
    assert entries[1]["path"] == "/admin/v1/tenants/acme/keys"
    assert {each["actor"] for each in entries} == {"NYMGATE_ADMIN_KEY"}
    for private in (made["secret"], "marked-name", EMAIL, ADMIN_KEY):
        assert private not in json.dumps(entries)


def test_every_route_records_its_refusals(gateway, caller):
    for operation in [each for each in OPERATIONS if each.method != "GET"]:
        path = path_of(operation, tenant=caller.tenant_id)
        entry = entry_for(gateway, gateway.admin(operation.method, path, {}, key=caller.key))

        assert (entry["action"], entry["error"]) == (operation.name, "wrong_plane")
        assert entry["key_id"] == caller.key_id


def test_refusals_of_every_layer_are_recorded(gateway):
    tenant_admin = gateway.caller(plane="admin")
    malformed = {"content": b"{" + EMAIL.encode(), "headers": bearer(ADMIN_KEY)}
    attempts = {
        "invalid_api_key": gateway.http.post("/admin/v1/tenants", json={"name": EMAIL}),
        "invalid_request": gateway.http.post("/admin/v1/tenants", **malformed),
        "insufficient_scope": gateway.admin("POST", "/tenants", {}, key=tenant_admin.key),
        "resource_not_found": gateway.admin("DELETE", f"/tenants/{EMAIL}/keys/{tenant_admin.key}"),
        "not_supported": gateway.admin("PUT", f"/{EMAIL}", {}),
    }

    for code, response in attempts.items():
        entry = entry_for(gateway, response)
        assert (entry["status"], entry["error"]) == (response.status_code, code)
        assert EMAIL not in json.dumps(entry) and tenant_admin.key not in json.dumps(entry)


@each_database
def test_commands_are_recorded(backend):
    [gateway] = backend.start()
    tenant = json.loads(gateway.cli("tenants", "create", "acme").stdout)["id"]
    key = json.loads(gateway.cli("keys", "create", "ci", "--tenant", "acme").stdout)["key"]["id"]
    gateway.cli("keys", "revoke", key)
    gateway.cli("tenants", "suspend", "acme")
    gateway.cli("tenants", "create", "acme")

    entries = listed(gateway, "/audit", order="asc")

    assert [(e["action"], e["tenant_id"], e["resource_id"], e["error"]) for e in entries] == [
        ("create_tenant", tenant, tenant, None),
        ("create_key", tenant, key, None),
        ("revoke_key", tenant, key, None),
        ("update_tenant", tenant, tenant, None),
        ("create_tenant", None, None, "conflict"),
    ]
    assert all(entry["source"] == "cli" and entry["actor"] for entry in entries)


def test_a_write_refused_during_an_outage_is_recorded_after_it(shared_backend):
    [gateway] = shared_backend.start()
    with shared_backend.postgres.stopped():
        refused = gateway.admin("POST", "/tenants", {"name": "acme"})
    eventually(lambda: gateway.admin("GET", "/audit").is_success)

    assert entry_for(gateway, refused)["error"] == "service_unavailable"


def test_it_pages_from_the_newest(gateway):
    tenant = gateway.caller().tenant_id

    [newest] = listed(gateway, "/audit", tenant_id=tenant, limit=1)
    rest = gateway.admin("GET", "/audit", params={"tenant_id": tenant, "after": newest["id"]})

    assert newest["action"] == "create_key"
    assert [entry["action"] for entry in rest.json()["data"]] == ["create_tenant"]
    assert rest.json()["has_more"] is False


@each_database
def test_outsiders_can_neither_fill_it_nor_push_others_out(backend, monkeypatch):
    monkeypatch.setattr(log, "OUTSIDERS_A_MINUTE", 4)
    monkeypatch.setattr(log, "OUTSIDERS_KEPT", 6)

    async def flooded(audit):
        await audit.record(AuditEntry(source="api", action="real"))
        for minute in range(3):
            for _ in range(100):
                audit.record_outsider(AuditEntry(source="api", action="x", created_at=60 * minute))
        return (await audit.list(Cursor())).data

    with contextlib.closing(Store(backend.settings())) as store:
        first, *outsiders = asyncio.run(flooded(AuditLog(store.database)))

    assert first.action == "real"
    assert len(outsiders) == 6
    assert sum(entry.skipped for entry in outsiders if entry.created_at == 120) == 96


@each_database
def test_old_entries_are_deleted(backend, monkeypatch):
    monkeypatch.setattr(backlog, "_PURGE_SECONDS", 0.01)
    settings = backend.settings()

    async def survivors(database):
        async with log.audit_log(settings.audit, database) as audit, asyncio.timeout(30):
            for days in (364, 366):
                then = int(time.time()) - days * 86_400
                await audit.record(AuditEntry(source="api", action=f"{days}", created_at=then))
            while len(entries := (await audit.list(Cursor())).data) > 1:
                pass
            return [entry.action for entry in entries]

    with contextlib.closing(Store(settings)) as store:
        assert asyncio.run(survivors(store.database)) == ["364"]
