"""Someone at the page, who finds things by what they say."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.waiting import PATIENCE_SECONDS

expect.set_options(timeout=PATIENCE_SECONDS * 1000)

LOSE_THE_NEXT_REPLY = """action => {
    const realFetch = fetch;
    window.replyIsLost = new Promise(lost => {
        window.fetch = async (path, options) => {
            const response = await realFetch(path, options);
            if (!path.endsWith(action)) return response;
            window.fetch = realFetch;
            lost();
            throw new TypeError("the connection was reset");
        };
    });
}"""


def field(within, label):
    """The first control with this label."""
    return within.get_by_label(label, exact=True).first


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def pieces(card):
    return card.locator(".pieces-section > .pieces > .piece")


def add_piece(card, kind):
    button(card, f"Add: {kind}").last.click()
    return pieces(card).nth(card.locator(".pieces-section > ol > .piece").count() - 1)


def boxes(card):
    return card.locator(".shape.argv .box")


def remarks_on(control):
    """What is said beneath a control."""
    return control.locator("xpath=following-sibling::*[contains(@class, 'findings')]")


class Visitor:
    def __init__(self, context, url):
        self.url = url
        self.faults = []
        self.page = context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._note_breach)
        self.save_button = button(self.page, "Save")
        self.status = self.page.locator("footer .status")
        self.dialog = self.page.get_by_role("dialog")
        self.page.goto(url)
        self.settle()

    def _note_breach(self, message):
        if "Content Security Policy" in message.text or "There is no text" in message.text:
            self.faults.append(message.text)

    def settle(self):
        """Wait until the server has answered all that was done."""
        self.page.locator("main[aria-busy=false]").wait_for(state="attached")

    @contextmanager
    def holding_back(self, action):
        """The server hears of this action only once the block is over."""
        pattern = f"**/api/{action}"
        self.page.route(pattern, lambda _route: None)
        with self.page.expect_request(pattern):
            yield
        self.page.unroute(pattern)

    @contextmanager
    def losing_the_reply(self, action):
        """The server carries out this action, and the page never hears."""
        self.page.evaluate(LOSE_THE_NEXT_REPLY, action)
        yield
        self.page.evaluate("replyIsLost")

    def card(self, name):
        found = self.page.locator("article").filter(has=self.page.locator(f".name:text-is('{name}')"))
        return self.page.locator(f"[id='{found.get_attribute('id')}']")  # It stays this card if it is renamed.

    def open(self, name):
        return self._unfold(self.card(name))

    def open_settings(self):
        return self._unfold(self.page.locator("article.settings"))

    def _unfold(self, card):
        opener = card.locator(".opener")
        before = opener.get_attribute("aria-expanded")
        opener.click()
        expect(opener).not_to_have_attribute("aria-expanded", before)  # Firefox may handle it later.
        self.settle()
        return card

    def start_tool(self, mode, name):
        button(self.page, "Add tool").click()
        self.dialog.locator(".tile", has=self.page.locator(f"strong:text-is('{mode}')")).click()
        self.type(name)
        card = self.card(name)
        field(card, "Description").fill(f"The {name} tool.")
        return card

    def download(self):
        """The export that is showing."""
        if self.page.context.browser.browser_type.name == "firefox":
            pytest.skip("Playwright doesn't hear of Firefox's downloads")
        with self.page.expect_download() as download:
            button(self.dialog, "Download").click()
        return download.value

    def merge(self):
        """Take in what something else has saved."""
        button(self.page, "Changed on disk · Merge").click()
        self.settle()

    def go_to(self, url):
        """As by the address bar, agreeing to leave."""
        self.page.on("dialog", self._agree)
        if url:
            self.page.goto(url)
        else:
            self.page.reload()
        self.page.remove_listener("dialog", self._agree)
        self.settle()

    def reload(self):
        self.go_to(None)

    def _agree(self, dialog):
        dialog.accept()

    def type(self, text):
        """Into whatever has the focus, a key at a time."""
        self.page.keyboard.type(text)

    def save(self, *, loosens=False):
        self.settle()
        self.save_button.click()
        if loosens:
            button(self.dialog, "Save anyway").click()
        self.settle()
        expect(self.status).to_contain_text("Saved to")
