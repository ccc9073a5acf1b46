"""What was written, what the provider receives, and the restored answer."""

import time

import pytest
from playwright.sync_api import expect

from tests.support.accounts import own, set_cap
from tests.support.gateway import provider_config
from tests.support.provider import Reply
from tests.support.samples import EMAIL


class Playground:
    def __init__(self, console, tenant=None):
        self.console = console
        console.sign_in(tenant=tenant)
        console.open("Playground")
        self.written = console.card("What you wrote")
        self.outbound = console.card("What the provider receives")
        self.answer = console.card("What you get back")

    def mint(self):
        self.console.press("Create a one-hour key")
        return self

    def send(self, text, model="openai/test-model"):
        self.console.page.get_by_label("Model").select_option(model)
        self.console.page.get_by_label("Prompt").fill(text)
        self.console.press("Send")


@pytest.fixture
def playground(console, caller):
    return Playground(console, caller.tenant_id)


@pytest.mark.parametrize("model", ["openai/test-model", "anthropic/test-model"])
def test_the_three_panes_show_what_really_happened(playground, provider, model):
    # Each emoji is one code point to the API, and two units to JavaScript.
    text = f"😀😀 <b>é</b> {EMAIL} 🎉 4111 1111 1111 1111."
    playground.mint().send(text, model)

    expect(playground.answer).to_contain_text(f"Served by {model}")
    for pane in (playground.written, playground.answer):
        expect(pane.locator(".transcript")).to_have_text(text)
        expect(pane.locator(".transcript mark")).to_have_text([EMAIL, "4111 1111 1111 1111"])
    (request,) = provider.requests
    assert EMAIL not in request.text
    expect(playground.outbound.locator(".transcript")).to_have_text(request.prompt)
    expect(playground.outbound.locator(".transcript mark")).to_have_text(request.pseudonyms())


def test_typing_calls_no_provider(playground, console, provider):
    playground.mint()
    console.page.get_by_label("Prompt").fill("Mail tomas@example.org")
    expect(playground.written.locator("mark")).to_have_text(["tomas@example.org"])
    assert provider.requests == []


def test_an_answer_shows_as_it_streams_and_can_be_stopped(playground, console, provider):
    provider.script(Reply("First words and then the rest", cuts=[11], stall_after=2))
    playground.mint().send("Hello")
    expect(playground.answer.locator(".transcript")).to_have_text("First words")
    console.press("Stop")
    assert provider.requests[0].hung_up.wait(20)


def test_refusals_and_broken_streams_are_shown(playground, caller, provider):
    provider.script(Reply("First words and then the rest", cuts=[11], die_after=2))
    playground.mint().send("Hello")
    expect(playground.answer.get_by_role("alert")).to_contain_text("upstream_error")
    expect(playground.answer.locator(".transcript")).to_have_text("First words")

    set_cap(caller, requests=0)
    playground.send("Hello")
    expect(playground.answer.get_by_role("alert")).to_contain_text("quota_exceeded")
    expect(playground.answer).not_to_contain_text("Waiting")


def test_a_minted_key_is_short_lived_and_a_pasted_one_works(playground, console, caller):
    playground.mint()
    console.press("Revoke it")
    console.page.get_by_label("Data key").fill(caller.key)
    minted = own(caller, "GET", "/keys").json()["data"][-1]
    assert minted["revoked_at"]
    assert 3400 < minted["expires_at"] - time.time() <= 3601

    console.press("Use this key")
    playground.send("Hello")
    expect(playground.answer).to_contain_text("Served by")
    assert own(caller, "GET", "/requests").json()["data"][0]["key_id"] == caller.key_id


def test_a_fresh_install_has_the_echo_provider(console, start_gateway):
    console.gateway = start_gateway({"providers": None})
    playground = Playground(console).mint()
    console.press("Send")
    expect(playground.answer).to_contain_text("deliberately not restored")
    sent = playground.outbound.locator(".transcript").inner_text()
    assert "EMAIL_" in sent
    expect(playground.answer.locator(".transcript")).to_have_text(sent)


def test_a_trusted_provider_is_not_shown_as_masked(console, start_gateway, provider):
    inside = provider_config(provider, trusted=True)
    console.gateway = start_gateway({"providers": {"inside": inside}})
    playground = Playground(console).mint()
    playground.send(f"Mail {EMAIL}", "inside/test-model")
    expect(playground.answer).to_contain_text("Served by")
    expect(playground.outbound).to_contain_text("skip redaction")
    expect(playground.outbound.locator(".transcript")).to_have_text(provider.requests[0].prompt)
