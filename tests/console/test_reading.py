"""The pages that report: their figures, their paging, and names that try to be markup."""

from playwright.sync_api import expect

from tests.support.accounts import own, rows, set_cap
from tests.support.gateway import PROVIDER_KEY
from tests.support.provider import Reply
from tests.support.samples import EMAIL

HOSTILE = "<img src=x onerror=alert(1)>\"'&amp;?#%2F" + "w" * 80


def test_the_overview_adds_up_a_tenants_traffic(console, start_gateway, provider):
    price = {"input": 1000.0, "output": 2000.0}
    gateway = console.gateway = start_gateway({"prices": {"openai/test-model": price}})
    caller = gateway.caller()
    set_cap(caller, window="month", cost=500)
    provider.default = Reply(input_tokens=1000, output_tokens=500)
    for _ in range(3):
        caller.chat(f"Mail {EMAIL} and tomas@example.org", max_tokens=500).raise_for_status()
    gateway.caller().chat(f"Mail {EMAIL}").raise_for_status()

    console.sign_in()
    tiles = console.page.locator(".tile strong")
    expect(tiles).to_have_text(["7", "4", "6K", "$8.00"])
    console.page.get_by_label("Tenant").select_option(caller.tenant_id)
    expect(tiles).to_have_text(["6", "3", "4.5K", "$6.00"])
    expect(console.card("Redactions by category").locator(".bar")).to_have_text(["EMAIL6"])
    expect(console.card("Spend against budget")).to_contain_text("$6.00 of $500.00 this month")

    console.page.get_by_label("Period").select_option("day")
    console.settle()
    console.card("Tokens").get_by_role("img").press("ArrowLeft")
    expect(console.card("Tokens").locator(".legend")).to_contain_text("Prompt3KOutput1.5K")


def test_requests_are_paged_and_show_attempts_but_no_text(console, caller, provider):
    rule = {"match": "chain", "chain": ["mistral/test-model", "openai/test-model"]}
    own(caller, "PUT", "/routing-rules", rule).raise_for_status()
    provider.script(Reply(status=500))
    caller.chat(f"Mail {EMAIL}", "chain").raise_for_status()
    for _ in range(25):
        caller.chat("Hello").raise_for_status()

    console.sign_in(tenant=caller.tenant_id)
    console.open("Requests")
    shown = console.content.locator("tbody tr")
    expect(shown).to_have_count(25)
    console.press("Next")
    expect(shown).to_have_count(1)
    console.press("Details")
    expect(console.dialog).to_contain_text(rows(caller)[-1]["id"])
    expect(console.dialog.locator("tbody tr")).to_have_text(
        ["mistral/test-modelServer error500", "openai/test-modelOK200"]
    )
    assert EMAIL not in console.page.content()
    console.save("Close")
    console.press("Previous")
    expect(shown).to_have_count(25)


def test_hostile_names_stay_text_and_fit_a_phone(console, gateway, provider):
    tenant = gateway.create("/tenants", {"name": HOSTILE})["id"]
    admin = gateway.caller(tenant, name=HOSTILE, plane="admin")
    caller = gateway.caller(tenant, name=HOSTILE, user=HOSTILE)
    caller.chat("Hi").raise_for_status()
    rule = {"match": HOSTILE.replace(" ", ""), "chain": ["openai/test-model"]}
    own(caller, "PUT", "/routing-rules", rule, key=admin.key).raise_for_status()
    own(caller, "PATCH", "", {"debug_capture": True}).raise_for_status()

    def check(place):
        expect(place).to_contain_text("onerror=alert(1)>\"'&amp;")
        assert place.locator("img").count() == 0
        assert place.evaluate("place => place.scrollWidth <= place.clientWidth")
        assert console.page.evaluate("document.documentElement.scrollWidth") <= 360

    console.sign_in(tenant=tenant)
    console.page.set_viewport_size({"width": 360, "height": 740})
    for title in ("Overview", "Playground", "Keys", "Routing", "Webhooks", "Events", "Audit log"):
        console.open(title)
        check(console.content)
    console.open("Quotas")
    console.page.get_by_label("By", exact=True).select_option("user")
    check(console.content)
    console.open("Requests")
    console.press("Details")
    check(console.dialog)


def test_settings_are_read_only_and_hold_no_provider_key(console, gateway):
    console.sign_in()
    console.open("Settings")
    expect(console.content).to_contain_text(
        gateway.admin("GET", "/meta").json()["configuration_id"]
    )
    expect(console.card("This gateway").locator("mark")).to_contain_text(["EMAIL", "PERSON"])
    expect(console.card("The limits of redaction")).to_contain_text("reduces exposure")
    expect(console.card("Configuration")).to_contain_text('openai.keys["***"]')
    assert console.content.locator("input, textarea, select").count() == 0
    assert PROVIDER_KEY not in console.page.content()
