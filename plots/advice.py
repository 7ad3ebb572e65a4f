"""What a run means in practice, for the report's first screen."""

from contextlib import suppress
from dataclasses import dataclass

from .errors import Missing
from .estimates import number
from .lab_01_memcpy import pinning
from .lab_05_launch_overhead import graph_pays, overhead_matters
from .results import Case, Run
from .style import duration

RULE = (
    "A wait is worth using if it takes under half a core and wakes later than Spin by under 5% of "
    "the kernel's length. BlockingSync is named if it qualifies, since it needs one line."
)


@dataclass(frozen=True)
class Cost:
    wake_us: float
    cpu_pct: float

    @staticmethod
    def of(case: Case) -> "Cost":
        return Cost(case.quantile("wake_us", 0.5), case["cpu_pct"].value)

    def __str__(self) -> str:
        return f"{number(self.wake_us)}\N{NO-BREAK SPACE}µs, {number(self.cpu_pct)}%"


@dataclass(frozen=True)
class Choice:
    kernel_us: float
    spin: Cost
    blocking: Cost
    library: Cost | None

    @property
    def kernel(self) -> str:
        return duration(self.kernel_us)

    @property
    def use(self) -> str:
        for name, cost in (("BlockingSync", self.blocking), ("synclab::Waiter", self.library)):
            if (
                cost
                and cost.cpu_pct < 50
                and cost.wake_us - self.spin.wake_us < self.kernel_us / 20
            ):
                return name
        return "Spin"


def choices(run: Run) -> list[Choice]:
    """From lab 09, where all three ran side by side, or else from lab 02."""
    found = []
    ways = ("spin", "blocking", "adaptive")
    for length in (10, 100, 1000, 10_000, 100_000):
        try:
            lab = run.lab("09_adaptive_wait")
            cases = [lab.case("waits", length="steady", kernel_us=length, way=way) for way in ways]
            found.append(Choice(length, *map(Cost.of, cases)))
        except Missing:
            with suppress(Missing):
                lab = run.lab("02_schedule_modes")
                spin, blocking = (lab.case("wake", kernel_us=length, mode=m) for m in ways[:2])
                found.append(Choice(length, Cost.of(spin), Cost.of(blocking), None))
    return found


def tips(run: Run) -> list[str]:
    found = []
    for lab, sentence in (
        ("05_launch_overhead", overhead_matters),
        ("05_launch_overhead", graph_pays),
        ("01_memcpy", pinning),
    ):
        with suppress(Missing, ZeroDivisionError):
            found.append(sentence(run.lab(lab)))
    return found
