"""Real Chromium, and a console that fails its test on any script error or breach of its policy."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.gateway import ADMIN_KEY

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=30_000)


# Not for the session: Playwright keeps an event loop running, in which `asyncio.run` fails.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Chromium is not on PATH: `source .ci/install-browser`")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


class Console:
    def __init__(self, page, gateway):
        self.page = page
        self.gateway = gateway
        self.dialog = page.get_by_role("dialog")
        self.content = page.locator(".content")
        self.faults = []
        self.addresses = []
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", self._note)
        page.on("request", lambda request: self.addresses.append(request.url))

    def _note(self, message):
        # Chromium logs each refusal of the API as an error, and tests cause those on purpose.
        if message.type == "error" and "the server responded with a status" not in message.text:
            self.faults.append(message.text)

    def offer(self, key):
        self.page.goto(f"{self.gateway.url}/console")
        self.page.get_by_label("Admin key").fill(key)
        self.page.keyboard.press("Enter")

    def sign_in(self, key=ADMIN_KEY, tenant=None):
        self.offer(key)
        self.settle()
        if tenant:
            self.page.get_by_label("Tenant", exact=True).select_option(tenant)
            self.settle()

    def open(self, title):
        if (menu := self.page.get_by_role("button", name="Menu")).is_visible():
            menu.click()
        self.page.get_by_role("navigation").get_by_role("link", name=title).click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)
        self.settle()

    def settle(self):
        expect(self.content).to_have_attribute("aria-busy", "false")

    def card(self, title):
        return self.page.get_by_role("region", name=title)

    def row(self, text):
        return self.content.get_by_role("row").filter(has_text=text)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def submit(self, button, fields=None):
        """Fills the open dialog, by label, and presses its button."""
        for label, value in (fields or {}).items():
            self.dialog.get_by_label(label, exact=True).fill(value)
        self.press(button, self.dialog)

    def save(self, button, fields=None):
        self.submit(button, fields)
        # By tag: a closed dialog loses its role a moment before it leaves the page.
        expect(self.page.locator("dialog")).to_have_count(0)
        self.settle()


@pytest.fixture
def console(browser, gateway):
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        console = Console(context.new_page(), gateway)
        yield console
    assert console.faults == []
    assert all(address.startswith(f"{console.gateway.url}/") for address in console.addresses)
    assert not any(ADMIN_KEY in address for address in console.addresses)
