"""What a client costs with `serve --shared`: its launch, and its memory."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.benchmarks import echo, mise, samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import CLI_WRAP, ECHO, OURS, SHARED, Contender, Descriptions
from tests.benchmarks.report import BYTES, MIB, TIME, Figure
from tests.benchmarks.sections.launch import launch, launch_trial


def measure(bench: Bench) -> Iterator[Figure]:
    tools, many = samples.descriptions(3), samples.descriptions(1000)
    config = bench.save(OURS.document(tools, ECHO))
    peer = mise.Mise(bench)
    bench.daemon()

    trials = {SHARED.name: launch_trial(bench, SHARED, tools, then_call=True), mise.NAME: peer.launch_to_first_result}
    quick = bench.compare(trials, rounds=31)
    trials[CLI_WRAP.name] = launch_trial(bench, CLI_WRAP, tools, then_call=True)
    trials["1000"] = launch_trial(bench, SHARED, many, then_call=True)
    trials["starting"] = partial(_launch_that_starts_the_daemon, bench, config, tools)
    medians = bench.compare(trials, rounds=5)
    rival = {CLI_WRAP.name: medians[CLI_WRAP.name]}
    name = "Launch to first result, 3 tools, shared"
    yield Figure(name, TIME, {SHARED.name: medians[SHARED.name]} | rival, against=CLI_WRAP.name, at_most=1 / 15)
    yield Figure(f"{name}, beside mise", TIME, quick, against=mise.NAME, at_most=1)
    yield Figure("Launch to first result, 1000 tools, shared", TIME, medians["1000"])
    yield Figure(f"{name}, when it starts the daemon", TIME, {"": medians["starting"]} | rival)

    others = {mise.NAME: peer.memory(), CLI_WRAP.name: _memory_alone(bench, CLI_WRAP, tools)}
    others["alone"] = _memory_alone(bench, OURS, tools)
    for count in 20, bench.times(200):
        first, each = _memory_shared(bench, config, tools, count)
        yield Figure(f"Memory for each further client, of {count}", BYTES, {"": each} | others, at_most=12 * MIB)
    yield Figure("Memory of the daemon, with its first client", BYTES, first)


def _launch_that_starts_the_daemon(bench: Bench, config: Path, tools: Descriptions) -> float:
    env = bench.empty_state()
    seconds = launch(bench, SHARED, config, tools, then_call=True, env=env)
    bench.command("daemon", "stop", env=env, expect="Stopped daemon")
    return seconds


def _memory_alone(bench: Bench, who: Contender, tools: Descriptions) -> int:
    with bench.start(bench.save(who.document(tools, ECHO)), who) as server:
        echo.call(server.connect(), next(iter(tools)))
        return server.memory()


def _memory_shared(bench: Bench, config: Path, tools: Descriptions, count: int) -> tuple[int, float]:
    """Resident memory: with one client, and what each further one adds in its front and in the daemon."""
    env = bench.empty_state()
    daemon = bench.daemon(env)
    with ExitStack() as stack:

        def attach() -> int:
            front = stack.enter_context(bench.start(config, SHARED, env=env))
            echo.call(front.connect(), next(iter(tools)))
            return front.memory()

        first_front, before = attach(), daemon.memory()
        fronts = sum(attach() for _ in range(count))
        return first_front + before, (fronts + daemon.memory() - before) / count
