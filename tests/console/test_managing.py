"""Each change that the console makes, checked through the API."""

import pytest
from playwright.sync_api import expect

from tests.support.accounts import own
from tests.support.gateway import bearer


@pytest.fixture
def managing(console, caller):
    console.sign_in(tenant=caller.tenant_id)
    return console


def test_a_tenant_beyond_those_listed_is_found_and_named(console, start_gateway):
    gateway = console.gateway = start_gateway()
    for number in range(510):
        last = gateway.create("/tenants", {"name": f"team-{number}"})
    gateway.caller(last["id"], name="far away")
    chosen = console.page.get_by_label("Tenant", exact=True)

    console.sign_in()
    assert chosen.get_by_role("option", name="team-").count() == 500
    console.open("Audit log")
    expect(console.content).to_contain_text("team-508")
    console.open("Keys")
    console.press("Find a tenant")
    console.submit("Choose", {"Name or id": "nobody"})
    expect(console.dialog.get_by_role("alert")).to_contain_text("no such tenant")
    console.save("Choose", {"Name or id": "team-509"})
    console.page.reload()

    expect(chosen).to_have_value(last["id"])
    expect(console.row("far away")).to_be_visible()


def test_a_tenant_is_created_changed_and_deleted(console, start_gateway):
    gateway = console.gateway = start_gateway()
    gateway.create("/tenants", {"name": "default"})
    console.sign_in()
    console.open("Tenants")
    console.press("New tenant")
    console.submit("Create", {"Name": "default"})
    expect(console.dialog.get_by_role("alert")).to_contain_text("conflict")
    console.save("Create", {"Name": "acme"})

    gateway.admin("PATCH", "/tenants/acme", {"debug_capture": {"sample_rate": 0.25}})
    console.press("Refresh")
    expect(console.row("acme")).to_contain_text("Debug captures")
    console.press("Edit", console.row("acme"))
    console.dialog.get_by_label("Redaction profile").select_option("strict")
    console.save("Save", {"Concurrency": "4"})
    console.press("Suspend", console.row("acme"))
    console.save("Suspend")
    tenant = gateway.admin("GET", "/tenants/acme").json()
    assert (tenant["status"], tenant["limits"]) == ("suspended", {"concurrency": 4})
    assert tenant["redaction"] == {"profile": "strict"}
    assert (tenant["debug_capture"]["sample_rate"], tenant["cache"]) == (0.25, None)

    console.press("Delete", console.row("acme"))
    console.submit("Delete", {"Type its name to confirm": "default"})
    expect(console.dialog.get_by_role("alert")).to_be_visible()
    assert gateway.admin("GET", "/tenants/acme").status_code == 200
    console.save("Delete", {"Type its name to confirm": "acme"})
    assert gateway.admin("GET", "/tenants/acme").status_code == 404


def test_a_key_is_shown_once_and_revoked_only_when_confirmed(managing, gateway):
    managing.open("Keys")
    managing.press("New key")
    managing.submit("Create", {"Name": "web-app", "Allowed models": "openai/*\n\n echo \n"})
    secret = managing.dialog.locator(".secret").inner_text()
    managing.save("Done")
    assert secret not in managing.page.content()
    expect(managing.page.locator("main :focus")).to_have_count(1)

    def models():
        return gateway.http.get("/v1/models", headers=bearer(secret))

    managing.press("Revoke", managing.row("web-app"))
    managing.save("Cancel")
    assert {"echo", "openai/test-model"} == {model["id"] for model in models().json()["data"]}
    managing.press("Revoke", managing.row("web-app"))
    managing.save("Revoke")
    expect(managing.row("web-app")).to_contain_text("Revoked")
    assert models().status_code == 401


def test_quotas_are_set_shown_and_removed(managing, caller):
    caller.chat("Hello").raise_for_status()
    managing.open("Quotas")
    managing.press("Edit", managing.card("Tenant quota"))
    managing.save("Save", {"Requests a day": "0", "Dollars a month": "12.5"})
    assert own(caller, "GET", "/quota").json() == {
        "day": {"requests": {"cap": 0, "soft_threshold_pct": 80}},
        "month": {"cost": {"cap": 12.5, "soft_threshold_pct": 80}},
    }
    expect(managing.card("Tenant quota")).to_contain_text("1 of 0 today, cap reached")
    managing.press("Edit", managing.card("Tenant quota"))
    managing.save("Save", {"Requests a day": "", "Dollars a month": ""})
    assert caller.chat("Hello").status_code == 200

    managing.open("Keys")
    managing.press("Quota", managing.row("test"))
    managing.save("Save", {"Requests a month": "2"})
    assert caller.chat("Hello").status_code == 429


def test_aliases_and_rules_route_calls(managing, caller):
    managing.open("Routing")
    managing.press("New alias")
    managing.save("Save", {"Name": "house", "Pinned model": "mistral/test-model"})
    managing.press("New rule")
    managing.submit("Save", {"Match": "gpt-*", "Chain": "openai/test-model\nopenai/test-model"})
    expect(managing.dialog.get_by_role("alert")).to_contain_text("fallback_duplicate_model")
    managing.save("Save", {"Chain": "house\nopenai/test-model"})
    assert caller.chat("Hi", "gpt-4o").headers["x-nymgate-served-by"] == "mistral/test-model"

    for name in ("gpt-*", "house"):
        managing.press("Delete", managing.row(name))
        managing.save("Delete")
        assert caller.chat("Hi", name).status_code == 404


def test_a_webhook_shows_its_secret_and_its_deliveries(console, start_gateway, provider):
    gateway = console.gateway = start_gateway({"webhooks": {"allow": ["127.0.0.1"]}})
    gateway.create("/tenants", {"name": "default"})
    console.sign_in()
    console.open("Webhooks")
    console.press("New webhook")
    console.dialog.get_by_label("debug_capture.enabled").check()
    console.submit("Create", {"URL": f"{provider.url}/hook"})
    expect(console.dialog.locator(".secret")).to_contain_text("whsec_")
    console.save("Done")

    gateway.admin("PATCH", "/tenants/default", {"debug_capture": True}).raise_for_status()
    console.press("Deliveries")
    expect(console.dialog.get_by_role("row")).to_have_count(2)
    console.save("Close")
    console.press("Delete")
    console.save("Delete")
    assert gateway.admin("GET", "/tenants/default/webhooks").json()["data"] == []
