"""The system's Chromium, driven by Playwright. A test module imports the `browser` fixture."""

import os
import shutil
from contextlib import contextmanager

import pytest

from tests.support.programs import missing

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CUSTOMTOOLS_TEST_BROWSER") or next(filter(None, map(shutil.which, _NAMES)), None)
    if not program:
        missing("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def browser():
    """No wider than a module: while Playwright runs, its event loop keeps async tests from starting theirs."""
    with chromium() as launched:
        yield launched
