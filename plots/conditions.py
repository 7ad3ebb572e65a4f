"""Conditions that spoil a run, read from what each lab recorded about its machine."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Flag, auto

from .results import LabResult, Run


class Reading(Flag):
    """What a claim rests on."""

    ORDER = auto()  # What a gate or a check of the data proved.
    TIME = auto()
    CPU = auto()


@dataclass(frozen=True)
class Spoiler:
    spoils: Reading
    cause: str


def during(lab: LabResult, key: str) -> float:
    """What the lab's control typically saw between the other cases."""
    seen = [case.metrics[key] for case in lab.find("conditions") if key in case.metrics]
    return max(map(statistics.median, seen), default=0)


def level(lab: LabResult, key: str, default: float = 0) -> float:
    """The worse of that and of what the lab saw when it started."""
    try:
        return max(float(lab.context[key]), during(lab, key))
    except (KeyError, ValueError):
        return max(default, during(lab, key))


def cores_to_use(lab: LabResult) -> float:
    return min(level(lab, key, math.inf) for key in ("usable_cores", "cpu_quota_cores"))


def spoilers(lab: LabResult) -> Iterator[Spoiler]:
    timed = Reading.TIME | Reading.CPU
    if lab.context.get("launches_block") == "yes":
        cause = "Launches were synchronous. Unset CUDA_LAUNCH_BLOCKING, and use no profiler."
        yield Spoiler(timed | Reading.ORDER, cause)
    # One look can be unlucky, so the one at the start needs more to count.
    if level(lab, "host_stolen_pct") > 25 or during(lab, "host_stolen_pct") > 5:
        yield Spoiler(timed, "The host was busy: something else took time from the lab's core.")
    if level(lab, "gpu_pause_us") > 500:
        yield Spoiler(timed, "The GPU was shared: a kernel was paused for over 0.5 ms.")
    if level(lab, "cpu_quota_cores", math.inf) < 2:
        yield Spoiler(timed, "A CPU quota of under two cores may have throttled the process.")
    if level(lab, "cpu_clock_tick_us") > 1000:
        yield Spoiler(Reading.CPU, "CPU time is counted in steps of over 1 ms here.")


def warnings(run: Run) -> list[str]:
    """Everything that a reader should know before trusting the run."""
    by_cause: dict[str, list[str]] = {}
    for lab in run.labs.values():
        stops = {case.stopped for case in lab.cases.values() if case.stopped}
        causes = [spoiler.cause for spoiler in spoilers(lab)]
        for cause in causes + [f"Some cases have no result: {stop}" for stop in sorted(stops)]:
            by_cause.setdefault(cause, []).append(lab.name)
    found = [f"{name} failed: {cause}" for name, cause in run.failures.items()]
    found += [f"{cause} ({', '.join(labs)})" for cause, labs in by_cause.items()]
    if any(lab.context.get("effort") == "quick" for lab in run.labs.values()):
        found.append("This was a quick run: it has few samples, and its intervals are wide.")
    return found
