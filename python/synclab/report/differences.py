"""What differs between runs, and whether that is more than run-to-run noise."""

from __future__ import annotations

import math
import statistics
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import scipy  # It loads scipy.stats, which is slow, only on first use.

from synclab.claims.verdicts import judge_all
from synclab.results.estimates import centres
from synclab.results.model import LabResult, Run

Key = tuple[str, str, str]  # lab, case, metric

LEAST_CHANGE = 1.05
LEAST_REPEATS = 3
# Settings and the meters' own diagnostics. They are no results, and would only pad the count.
BOOKKEEPING = {"kernel_us", "work_us", "own_us", "tries", "waits", "control_blocked"}
BOOKKEEPING |= {"clock_error_us", "host_stolen_pct", "gpu_pause_us", "apart_us"}
# These differ between any two runs, or are shown as warnings.
NOT_THE_MACHINE = {"date", "lab", "mhz_per_cpu", "gpu_pause_us", "host_stolen_pct"}
NOT_THE_MACHINE |= {"cpu_clock_tick_us", "gpu_free_mib", "host_free_mib", "gpu_round_trip_us"}


def digest_of(lab: LabResult) -> int:
    values = ((key, *row) for case in lab.cases.values() for key, row in case.metrics.items())
    return hash((frozenset(lab.context.items()), *values))


@dataclass(frozen=True)
class Side:
    """One argument of `compare`: a run, reduced to a value for each row in each of its repeats."""

    name: str
    machine: dict[str, str]
    verdicts: dict[str, str]
    values: dict[Key, list[float]]
    repeats: int
    results: frozenset[int] = frozenset()  # A hash of each lab's, whatever its file is called.

    @staticmethod
    def of(name: str, run: Run) -> Side:
        repeats = [run, *run.repeats]
        values: dict[Key, list[float]] = {}
        for repeat in repeats:
            rows = {
                (lab.name, case.name, metric): repetitions
                for lab in repeat.labs.values()
                for case in lab.cases.values()
                for metric, repetitions in case.metrics.items()
                if metric not in BOOKKEEPING and not case.stopped
            }
            for key, value in zip(rows, centres(list(rows.values())), strict=True):
                values.setdefault(key, []).append(value)
        verdicts = {found.claim.id: found.verdict for found in judge_all(run)}
        results = frozenset(digest_of(lab) for repeat in repeats for lab in repeat.labs.values())
        return Side(name, run.machine, verdicts, values, len(repeats), results)


@dataclass(frozen=True)
class Change:
    key: Key
    base: float
    other: float
    ratio: float | None  # None if a value is zero or negative.
    interval: tuple[float, float] | None  # Of the ratio. None without repeats.
    changed: bool | None  # None if there are too few repeats to say.


def welch(base: Sequence[float], other: Sequence[float]) -> tuple[float, float]:
    """The 95% interval of mean(other) - mean(base), not assuming that their noise is equal."""
    if max(statistics.pvariance(base), statistics.pvariance(other)) < 1e-100:
        difference = statistics.fmean(other) - statistics.fmean(base)
        return difference, difference
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Precision loss")  # One side may well be constant.
        low, high = scipy.stats.ttest_ind(other, base, equal_var=False).confidence_interval()
    return float(low), float(high)


def compare_row(key: Key, base: Sequence[float], other: Sequence[float]) -> Change:
    """A row has changed if the whole interval of its change lies beyond 5%."""
    repeated = min(len(base), len(other)) >= LEAST_REPEATS
    if min(*base, *other) > 0:
        logs = [[math.log(value) for value in side] for side in (base, other)]
        first, second = statistics.geometric_mean(base), statistics.geometric_mean(other)
        if not repeated:
            return Change(key, first, second, second / first, None, None)
        low, high = (math.exp(min(end, 700)) for end in welch(*logs))
        changed = low > LEAST_CHANGE or high < 1 / LEAST_CHANGE
        return Change(key, first, second, second / first, (low, high), changed)

    first, second = statistics.fmean(base), statistics.fmean(other)
    if not repeated:
        return Change(key, first, second, None, None, None)
    low, high = welch(base, other)
    margin = (LEAST_CHANGE - 1) * max(abs(first), abs(second))
    return Change(key, first, second, None, None, low > margin or high < -margin)


@dataclass(frozen=True)
class Pair:
    base: Side
    other: Side
    rows: list[Change]

    @staticmethod
    def of(base: Side, other: Side) -> Pair:
        shared = (key for key in base.values if key in other.values)
        return Pair(base, other, [compare_row(k, base.values[k], other.values[k]) for k in shared])

    @property
    def judged(self) -> list[Change]:
        return [row for row in self.rows if row.changed is not None]

    @property
    def changed(self) -> list[Change]:
        return [row for row in self.rows if row.changed]

    @property
    def summary(self) -> str:
        alone = len(self.base.values.keys() ^ self.other.values.keys())
        rest = f" {alone:,} more are in only one of the two." if alone else ""
        names = f"{self.other.name} against {self.base.name}"
        if self.judged:
            return f"{names}: {len(self.changed):,} of {len(self.judged):,} rows changed.{rest}"
        return (
            f"{names}: ratios for {len(self.rows):,} rows.{rest} To tell a change from noise, both "
            f"need {LEAST_REPEATS} repeats or more: synclab run --repeat 5."
        )


@dataclass(frozen=True)
class Standing:
    """Where the first run stands among all, in one row."""

    key: Key
    values: list[float]  # The first is its own.

    @property
    def deciles(self) -> tuple[float, float, float]:
        cuts = statistics.quantiles(self.values, n=10, method="inclusive")
        return cuts[0], cuts[4], cuts[8]

    @property
    def percentile(self) -> float:
        """The share of the others that lie below it. A tie counts half."""
        own, *others = self.values
        return float(scipy.stats.percentileofscore(others, own, kind="mean"))


def standings(sides: Sequence[Side]) -> list[Standing]:
    rows = (
        Standing(key, [statistics.fmean(side.values[key]) for side in sides if key in side.values])
        for key in sides[0].values
    )
    return [row for row in rows if len(row.values) > 1]


def differences(columns: Sequence[dict[str, str]]) -> dict[str, list[str]]:
    """The keys whose values are not the same in all."""
    keys = dict.fromkeys(key for column in columns for key in column)
    rows = {key: [column.get(key, "–") for column in columns] for key in keys}
    return {
        key: row for key, row in rows.items() if len(set(row)) > 1 and key not in NOT_THE_MACHINE
    }


def names_for(folders: Sequence[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart."""
    parts = [folder.resolve().parts for folder in folders]
    for depth in range(1, max(map(len, parts)) + 1):
        names = ["/".join(part[-depth:]) for part in parts]
        if len(set(names)) == len(set(parts)):
            break
    return [
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]
