"""The time that a call over HTTP adds to a bare spawn. Only one peer has HTTP, and only with SSE."""

from collections.abc import Iterator

from tests.benchmarks import echo
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import REVISIONS
from tests.benchmarks.contenders import CLIMAX, ECHO, OURS
from tests.benchmarks.report import TIME, Figure

RIVAL = f"{CLIMAX.name} over SSE"


def measure(bench: Bench) -> Iterator[Figure]:
    tools = {"echo": "Print the text."}
    ours, climax = (bench.start(bench.save(who.document(tools, ECHO)), who, http=True) for who in (OURS, CLIMAX))
    clients = {RIVAL: climax.connect()} | {revision: ours.connect(revision) for revision in REVISIONS}
    added = echo.time_added(bench, {name: echo.trial(client) for name, client in clients.items()})
    for revision in REVISIONS:
        pair = {name: added[name] for name in (revision, RIVAL)}
        yield Figure(f"Time added to a call over HTTP, {revision}", TIME, pair, against=RIVAL, at_most=1 / 2)
