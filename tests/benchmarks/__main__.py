"""Measure this server beside its peers, on Linux, and print a Markdown table.

A section is a module of `sections/` with a function `measure(bench)` that yields figures. Add it to a dict below.
"""

import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from tests.benchmarks import report
from tests.benchmarks.bench import Bench
from tests.benchmarks.report import Figure
from tests.benchmarks.sections import (
    approval,
    authoring,
    calls,
    commands,
    edits,
    endurance,
    history,
    http,
    jobs,
    launch,
    limits,
    output,
    page,
    reload,
    sandbox,
    scaling,
    search,
)

Section = Callable[[Bench], Iterator[Figure]]

USUAL_SECTIONS: dict[str, Section] = {
    "launch": launch.measure,
    "calls": calls.measure,
    "http": http.measure,
    "output": output.measure,
    "jobs": jobs.measure,
    "sandbox": sandbox.measure,
    "reload": reload.measure,
    "commands": commands.measure,
    "edits": edits.measure,
    "page": page.measure,
    "search": search.measure,
    "authoring": authoring.measure,
    "approval": approval.measure,
    "history": history.measure,
    "scaling": scaling.measure,
    "limits": limits.measure,
}
SECTIONS = USUAL_SECTIONS | {"endurance": endurance.measure}
SECTION_DEADLINE_SECONDS = 20 * 60


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--quick", is_flag=True, help="Do a tenth of the work: enough to see that it runs, not to quote.")
def main(names: tuple[str, ...], quick: bool) -> None:
    """Run the named sections, or all but endurance. Exits with 1 if a reply is wrong or a target is missed."""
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
