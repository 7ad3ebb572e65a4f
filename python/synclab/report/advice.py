"""What a run means in practice, for the report's first screen."""

from contextlib import suppress
from dataclasses import dataclass

from synclab.catalog.registry import computed, labs
from synclab.catalog.style import duration
from synclab.errors import Missing
from synclab.results.conditions import TIMED, Reading, spoilers
from synclab.results.estimates import number
from synclab.results.model import Case, Run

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


def trusted(run: Run, lab: str, reading: Reading) -> bool:
    """By the rule that the verdicts follow."""
    return lab in run.labs and not spoilers(run, run.labs[lab], reading)


def choices(run: Run) -> list[Choice]:
    """For each length, from the lab that ran the most ways side by side."""
    found = []
    sources = [
        (cases, run.labs[lab.name])
        for lab in labs().values()
        for cases in lab.costs
        if trusted(run, lab.name, TIMED)
    ]
    for length in (10, 100, 1000, 10_000, 100_000):
        offers = []
        for cases, result in sources:
            with suppress(Missing):
                offers.append([Cost.of(case) for case in cases(result, length)])
        if offers:
            spin, blocking, *library = max(offers, key=len)
            found.append(Choice(length, spin, blocking, library[0] if library else None))
    return found


def tips(run: Run) -> list[str]:
    return [
        sentence
        for lab in labs().values()
        for tip, rests_on in lab.tips.items()
        if trusted(run, lab.name, rests_on)
        for sentence in computed([tip], run.labs[lab.name])
    ]
