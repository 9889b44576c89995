"""Measure this server beside its peers, on Linux, and print a Markdown table.

A section is a module of `sections/` with a function `measure(bench)` that yields figures.
"""

import pkgutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import click

from tests.benchmarks import report
from tests.benchmarks.bench import Bench
from tests.benchmarks.report import Figure

Section = Callable[[Bench], Iterator[Figure]]

FIRST = ["launch", "daemon", "calls", "http"]
FOUND = sorted(module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name("sections"))]))
SECTIONS: dict[str, Section] = {
    name: import_module(f"tests.benchmarks.sections.{name}").measure for name in [*FIRST, *FOUND]
}
USUAL_SECTIONS = [name for name in SECTIONS if not name.startswith("endurance")]
SECTION_DEADLINE_SECONDS = 20 * 60


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--quick", is_flag=True, help="Do a tenth of the work: enough to see that it runs, not to quote.")
def main(names: tuple[str, ...], quick: bool) -> None:
    """Run the named sections, or all but those of endurance. Exits with 1 at a wrong reply or a missed target."""
    signal.signal(signal.SIGALRM, _give_up)
    with tempfile.TemporaryDirectory(prefix="benchmarks-") as scratch:
        rows = [row for name in names or USUAL_SECTIONS for row in _run(name, Path(scratch), quick)]
    click.echo(report.table(rows) + "\n\n" + report.hardware())
    sys.exit(any(row.failed for row in rows))


def _run(name: str, scratch: Path, quick: bool) -> Iterator[report.Row]:
    started = time.monotonic()
    signal.alarm(SECTION_DEADLINE_SECONDS)
    try:
        with Bench(scratch / name, peers_folder=scratch / "peers", quick=quick) as bench:
            yield from (figure.row() for figure in SECTIONS[name](bench))
    except Exception:
        traceback.print_exc()
        yield report.Row(f"The section `{name}`", verdict="broke")
    finally:
        signal.alarm(0)
    click.echo(f"{name}: {time.monotonic() - started:.0f} s", err=True)


def _give_up(*_: object) -> None:
    raise TimeoutError(f"the section took more than {SECTION_DEADLINE_SECONDS} s")


main(prog_name="python -m tests.benchmarks")
