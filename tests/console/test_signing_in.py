"""Who gets in, what they see, and where their key is kept."""

from playwright.sync_api import expect

from tests.support.accounts import own
from tests.support.gateway import ADMIN_KEY


def test_a_refused_key_is_explained_in_the_words_of_the_api(console, gateway, caller):
    for key in ("nga-unknown", caller.key):
        console.offer(key)
        message = gateway.admin("GET", "/meta", key=key).json()["error"]["message"]
        expect(console.page.get_by_role("alert")).to_contain_text(message)
    console.offer("nga-abc…")
    expect(console.page.get_by_role("alert")).to_contain_text("a character that no key has")


def test_the_key_lasts_for_the_tab_and_goes_at_sign_out(console):
    page = console.page
    console.sign_in(f" {ADMIN_KEY} ")
    console.open("Settings")
    page.reload()
    expect(console.card("This gateway")).to_be_visible()
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    assert ADMIN_KEY not in page.url + page.content()

    console.press("Sign out")
    expect(page.get_by_label("Admin key")).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_tenants_admin_gets_every_page_that_is_theirs_and_no_other(console, gateway, caller):
    admin = gateway.caller(caller.tenant_id, plane="admin")
    console.sign_in(admin.key)
    titles = console.page.get_by_role("navigation").get_by_role("link").all_inner_texts()
    assert len(titles) == 9
    assert not {"Tenants", "Audit log"} & set(titles)
    for title in titles:
        console.open(title)
        expect(console.page.get_by_role("alert")).to_have_count(0)

    own(admin, "DELETE", f"/keys/{admin.key_id}").raise_for_status()
    console.press("Refresh")
    expect(console.page.get_by_role("alert")).to_contain_text("invalid_api_key")
    expect(console.page.get_by_label("Admin key")).to_be_visible()


def test_the_keyboard_alone_opens_and_leaves_a_dialog(console):
    page = console.page
    console.sign_in()
    page.get_by_role("link", name="Tenants").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    console.settle()
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    opener = page.get_by_role("button", name="New tenant")
    expect(opener).to_be_focused()
    expect(opener).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(console.dialog.get_by_label("Name")).to_be_focused()
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()


def test_the_theme_follows_the_system_until_one_is_chosen(console):
    page = console.page
    console.sign_in()
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    console.press("Theme: system")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
