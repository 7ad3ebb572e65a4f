"""What the waiting library sets out to do, checked against labs 08 and 09 of a run."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from .errors import Missing
from .results import Case, Run
from .style import duration


@dataclass(frozen=True)
class Target:
    case: str
    aim: str
    measured: float
    limit: float
    unit: str

    @property
    def met(self) -> bool:
        return self.measured <= self.limit


def waits(run: Run, length: str, kernel_us: int) -> tuple[Case, Case, Case]:
    """The library's, Spin's and BlockingSync's."""
    case = partial(run.lab("09_adaptive_wait").case, "waits", length=length, kernel_us=kernel_us)
    return case(way="adaptive"), case(way="spin"), case(way="blocking")


def median(case: Case) -> float:
    return case.quantile("wake_us", 0.5)


def steady(run: Run, kernel_us: int) -> Iterator[Target]:
    ours, spin, blocking = waits(run, "steady", kernel_us)
    target = partial(Target, f"Steady {duration(kernel_us)}")
    margin = 3 if kernel_us >= 1000 else 2
    yield target(f"median within {margin} µs of Spin's", median(ours), median(spin) + margin, "µs")
    cpu = ours["cpu_pct"].value
    if kernel_us == 100:
        yield target("CPU under 60%", cpu, 60, "%")
    if kernel_us >= 1000:
        yield target(
            "CPU within 2 points of BlockingSync's", cpu, blocking["cpu_pct"].value + 2, "%"
        )
    if kernel_us in (1000, 10_000):
        tail, kind = ours.tail("wake_us")
        if kind == "p99":
            yield target(
                "p99 under half of BlockingSync's median", tail, median(blocking) / 2, "µs"
            )


def unsteady(run: Run, length: str, kernel_us: int, most_cpu: int) -> Iterator[Target]:
    ours, _, blocking = waits(run, length, kernel_us)
    spread, part, divisor = (
        (", ±5%", "fifth", 5) if length == "jitter" else (", half to twice", "third", 3)
    )
    target = partial(Target, duration(kernel_us) + spread)
    aim = f"median under a {part} of BlockingSync's"
    yield target(aim, median(ours), median(blocking) / divisor, "µs")
    yield target(f"CPU under {most_cpu}%", ours["cpu_pct"].value, most_cpu, "%")


def jump(run: Run, from_us: int, to_us: int) -> Iterator[Target]:
    ours = run.lab("09_adaptive_wait").case("jump", from_us=from_us, to_us=to_us)
    _, spin, blocking = waits(run, "steady", to_us)
    target = partial(Target, f"From {duration(from_us)} to {duration(to_us)}")
    yield target("no wait over 2 ms late", max(ours["worst_us"].values), 2000, "µs")
    wake, cpu = ours["settled_wake_us"].value, ours["settled_cpu_pct"].value
    yield target("waits 11 to 20: the steady median", wake, median(spin) + 3, "µs")
    yield target("waits 11 to 20: the steady CPU", cpu, blocking["cpu_pct"].value + 2, "%")


def dispatch(run: Run) -> Iterator[Target]:
    case = partial(run.lab("08_wait_for_any").case, "dispatch", jobs="uneven")
    ours, polling = case(way="adaptive"), case(way="polling")
    target = partial(Target, "Uneven jobs on four streams")
    limit_ms = 1.02 * polling["total_us"].value / 1000
    yield target("time within 2% of polling's", ours["total_us"].value / 1000, limit_ms, "ms")
    yield target("CPU under 15%", ours["cpu_pct"].value, 15, "%")


CHECKS: list[Callable[[Run], Iterator[Target]]] = [
    *(partial(steady, kernel_us=length) for length in (10, 100, 1000, 10_000, 100_000)),
    partial(unsteady, length="jitter", kernel_us=1000, most_cpu=15),
    partial(unsteady, length="jitter", kernel_us=10_000, most_cpu=8),
    partial(unsteady, length="random", kernel_us=1000, most_cpu=12),
    partial(unsteady, length="random", kernel_us=10_000, most_cpu=12),
    partial(jump, from_us=1000, to_us=10_000),
    partial(jump, from_us=10_000, to_us=1000),
    dispatch,
]


def targets(run: Run) -> list[Target]:
    """Those for which the run has the data."""
    found = []
    for check in CHECKS:
        with suppress(Missing):
            for target in check(run):
                found.append(target)
    return found
