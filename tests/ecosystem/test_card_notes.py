"""A failed call's card shows the output before the server's notes for the model."""

# ruff: noqa: F401, F811 - Fixtures are imported.
import pytest
from playwright.sync_api import expect

from tests.ecosystem.test_card import _shells, host, host_script
from tests.support.browser import browser

pytestmark = pytest.mark.posix


@pytest.mark.parametrize(("redirect", "start"), [("", "1\n2\n"), (">&2", "[stderr]\n1\n2\n")])
def test_a_failures_output_comes_first_and_its_end_is_in_sight(host, redirect, start):
    host.show(command=f"seq 100000 {redirect}; exit 3")
    expect(host.state).to_have_text("Exit code 3")
    output, notes = host.output.text_content().split("\n100000\n")
    assert output.startswith(start)
    assert "job_output" in notes
    assert host.output.evaluate("box => box.scrollTop > box.scrollHeight - 2 * box.clientHeight")
