"""Figures, their targets, and the table that shows them."""

import platform
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

MIB = 2**20


class Unit(NamedTuple):
    symbol: str
    size: float

    def format(self, value: float) -> str:
        amount = value / self.size
        digits = f"{amount:,.0f}" if abs(amount) >= 100 else f"{amount:.3g}"
        return digits + self.symbol


TIME = Unit(" ms", 0.001)
BYTES = Unit(" MiB", MIB)
RATE = Unit("/s", 1)
SHARE = Unit("%", 0.01)
COUNT = Unit("", 1)
RATIO = Unit("×", 1)


class Row(NamedTuple):
    figure: str
    measured: str = ""
    beside: str = ""
    ratio: str = ""
    target: str = ""
    verdict: str = ""

    @property
    def failed(self) -> bool:
        return self.verdict not in ("", "met")


@dataclass(frozen=True)
class Figure:
    """A measurement in seconds, bytes or plain numbers. Given several by name, the first is the subject.

    A target bounds the subject's ratio to the one named by `against`, or without that the subject itself.
    """

    name: str
    unit: Unit
    measured: float | Mapping[str, float]
    _: KW_ONLY
    against: str | None = None
    at_most: float | None = None
    at_least: float | None = None

    def row(self) -> Row:
        values = self.measured if isinstance(self.measured, Mapping) else {"": self.measured}
        (_, subject), *others = values.items()
        judged, unit = (subject / values[self.against], RATIO) if self.against else (subject, self.unit)
        return Row(
            self.name,
            self.unit.format(subject),
            "; ".join(f"{name} {self.unit.format(value)}" for name, value in others),
            f"{unit.format(judged)} {self.against}" if self.against else "",
            *self._judge(judged, unit),
        )

    def _judge(self, value: float, unit: Unit) -> tuple[str, str]:
        if self.at_most is not None:
            target, met = f"≤ {unit.format(self.at_most)}", value <= self.at_most
        elif self.at_least is not None:
            target, met = f"≥ {unit.format(self.at_least)}", value >= self.at_least
        else:
            return "", ""
        return target, "met" if met else "**missed**"


def table(rows: Iterable[Row]) -> str:
    heading = [field.capitalize() for field in Row._fields]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heading, ["---"] * len(heading), *rows))


def hardware() -> str:
    facts = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    processor = next((value.strip() for key, _, value in facts if key.startswith("model name")), platform.machine())
    cores = len(psutil.Process().cpu_affinity())
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.release()}"
    return f"{processor}, {cores} cores, {memory:.0f} GiB; {system}; Python {platform.python_version()}."
