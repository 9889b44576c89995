"""The settings page with a few tools and with 1000, in a real browser."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from tests.benchmarks import samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import our_document
from tests.benchmarks.report import TIME, Figure
from tests.support.browser import launched_browser

# The page times itself, so that the driver's own round trips don't count. Each span ends once its frame is painted.
STOPWATCH = """
const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
window.whenShown = (selector, isWanted) => new Promise(done => {
  new MutationObserver((_, observer) => {
    if (Boolean(document.querySelector(selector)) !== isWanted) return;
    observer.disconnect();
    painted().then(() => done(performance.now()));
  }).observe(document, {subtree: true, childList: true, attributes: true});
});
addEventListener('keydown', event => window.keyTime = event.timeStamp, true);
window.usable = whenShown('main[aria-busy=false] article.tool', true);
"""


def measure(bench: Bench) -> Iterator[Figure]:
    with launched_browser() as browser:
        for count in (10, 1000):
            yield from _measure(bench, browser, count)


def _measure(bench: Bench, browser: Browser, count: int) -> Iterator[Figure]:
    config = bench.save(our_document(samples.descriptions(count)))
    loads, page = [], browser.new_page()
    for _ in range(bench.times(3)):
        page.close()
        page = browser.new_page()
        page.add_init_script(STOPWATCH)
        page.goto(_start(bench, config))
        loads.append(page.evaluate("usable") / 1000)
    yield Figure(f"The page, from its link to usable, {count} tools", TIME, median(loads), at_most=1)

    def until_shown(key: str, selector: str, *, is_wanted: bool = True) -> float:
        page.evaluate("given => { window.shown = whenShown(...given) }", [selector, is_wanted])
        page.keyboard.press(key)
        return page.evaluate("async () => await shown - keyTime") / 1000

    def type_more(text: str) -> None:
        page.keyboard.type(text)
        page.locator("main[aria-busy=false]").wait_for()

    page.locator(".opener").first.click()
    page.get_by_label("Name", exact=True).first.press("End")
    keys = []
    for _ in range(bench.times(15)):
        keys.append(until_shown("!", ".finding.error"))
        keys.append(until_shown("Backspace", ".finding.error", is_wanted=False))
    yield Figure(f"A keystroke to its diagnostic, {count} tools", TIME, median(keys), at_most=0.1)

    type_more("_renamed")
    yield Figure(f"Saving from the page, {count} tools", TIME, until_shown("Control+s", "footer .status .hint"))
    assert "_renamed" in config.read_text()

    type_more("_again")
    config.write_text(config.read_text().replace("say how it went", "report"))
    page.locator(".moved button").wait_for()
    merging = until_shown("Control+s", "#page:not(:has(.moved button)) main[aria-busy=false]")
    yield Figure(f"Merging with an editor's change to every tool, {count} tools", TIME, merging)
    assert "report" in page.get_by_label("Description", exact=True).first.input_value()
    page.close()


def _start(bench: Bench, config: Path) -> str:
    argv = [sys.executable, "-m", "customtools_mcp", "ui", "--no-open", "--config", config]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = bench.enter_context(subprocess.Popen(argv, cwd=bench.workspace, env=bench.env, text=True, **streams))
    bench.callback(process.terminate)
    return process.stdout.readline().strip()
