"""The settings page with 1000 tools, in a real browser."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tests.benchmarks import samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import our_document
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import seconds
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
    config = bench.save(our_document(samples.descriptions(1000)))
    with launched_browser() as browser:
        loads, page = [], browser.new_page()
        for _ in range(bench.times(7)):
            page.close()
            page = browser.new_page()
            page.add_init_script(STOPWATCH)
            page.goto(_start(bench, config))
            loads.append(page.evaluate("usable") / 1000)
        yield Figure("The page, from its link to usable, 1000 tools", TIME, median(loads), at_most=1)

        page.locator(".opener").first.click()
        page.get_by_label("Name", exact=True).first.press("End")

        def keystroke(key: str, *, is_wrong: bool) -> float:
            page.evaluate("isWrong => { window.shown = whenShown('.finding.error', isWrong) }", is_wrong)
            page.keyboard.press(key)
            return page.evaluate("async () => await shown - keyTime") / 1000

        pairs = [
            (keystroke("!", is_wrong=True), keystroke("Backspace", is_wrong=False)) for _ in range(bench.times(30))
        ]
        keys = [time for pair in pairs for time in pair]
        yield Figure("A keystroke to its diagnostic, 1000 tools", TIME, median(keys), at_most=0.1)

        def save() -> None:
            page.keyboard.press("Control+s")
            page.evaluate("shown")

        page.keyboard.type("_renamed")
        page.locator("main[aria-busy=false]").wait_for()
        page.evaluate("() => { window.shown = whenShown('footer .status .hint', true) }")
        yield Figure("Saving from the page, 1000 tools", TIME, seconds(save))
        assert "_renamed" in config.read_text()


def _start(bench: Bench, config: Path) -> str:
    argv = [sys.executable, "-m", "customtools_mcp", "ui", "--no-open", "--config", config]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = bench.enter_context(subprocess.Popen(argv, cwd=bench.workspace, env=bench.env, text=True, **streams))
    bench.callback(process.terminate)
    return process.stdout.readline().strip()
