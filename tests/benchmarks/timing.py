"""Timing that a noisy machine disturbs equally for everyone."""

import time
from collections.abc import Callable, Mapping
from statistics import median

Trial = Callable[[], float]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def timed(work: Callable[..., object], *arguments: object, repeats: int = 1) -> Trial:
    """A trial that gives the median time of `work(*arguments)`."""
    return lambda: median(seconds(work, *arguments) for _ in range(repeats))


def interleave(trials: Mapping[str, Trial], rounds: int) -> dict[str, float]:
    """Each trial's median, after one round to warm up. They take turns, and a different one opens each round."""
    names = list(trials)
    samples: dict[str, list[float]] = {name: [] for name in names}
    for round_number in range(1 + rounds):
        opener = round_number % len(names)
        for name in names[opener:] + names[:opener]:
            samples[name].append(trials[name]())
    return {name: median(values[1:]) for name, values in samples.items()}
