"""The system's Chromium, or the browser in CUSTOMTOOLS_TEST_BROWSER. A test module imports the `browser` fixture."""

import os
import shutil
from contextlib import contextmanager

import pytest

from tests.support.programs import missing

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


@contextmanager
def launched_browser():
    from playwright.sync_api import sync_playwright

    chosen = os.environ.get("CUSTOMTOOLS_TEST_BROWSER")
    program = next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None)
    if not program:
        missing(chosen or "chromium")
    with sync_playwright() as playwright:
        if "firefox" in os.path.basename(program):
            # This channel speaks WebDriver BiDi, so it needs no patched build.
            yield playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def browser():
    """No wider than a module: while Playwright runs, its event loop keeps async tests from starting theirs."""
    with launched_browser() as launched:
        yield launched
