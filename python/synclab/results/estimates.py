"""Numbers with intervals, and three-valued comparisons of them with thresholds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import scipy  # It loads scipy.stats, which is slow, only on first use.

TRIMMED = 0.2  # The share of the repetitions that is left out at each end.
UNITS = {"_us": " µs", "_pct": "%", "_kib": " KiB", "gb_per_s": " GB/s", "_bytes": " bytes"}


def unit_of(metric: str) -> str:
    return next((unit for suffix, unit in UNITS.items() if metric.endswith(suffix)), "")


def number(value: float) -> str:
    """Three significant digits, but never an exponent, and no digit of a whole part dropped."""
    if not math.isfinite(value):
        return "unknown"
    if abs(value) >= 99.95 or value == round(value):
        return f"{round(value):,}"
    return f"{value:.{1 if abs(value) >= 9.995 else 2}f}".replace("-0.00", "0.00")


@cache
def t_95(degrees: float) -> float:
    return float(scipy.stats.t.ppf(0.975, degrees))


def centre(values: Sequence[float]) -> float:
    """The mean without the lowest and the highest fifth."""
    return float(scipy.stats.trim_mean(values, TRIMMED))


def centres(rows: Sequence[Sequence[float]]) -> list[float]:
    """The `centre` of each row, with one call of SciPy for all rows of a length."""
    found = np.empty(len(rows))
    for length in set(map(len, rows)):
        chosen = [index for index, row in enumerate(rows) if len(row) == length]
        found[chosen] = scipy.stats.trim_mean([rows[index] for index in chosen], TRIMMED, axis=1)
    return [float(value) for value in found]


def half_width(values: Sequence[float]) -> float:
    """Half of the 95% interval of `centre`, from the winsorized variance (Yuen's form).

    With five repetitions or more, one that was disturbed moves neither the centre nor this.
    """
    if len(values) < 2:
        return math.inf
    kept = len(values) - 2 * int(TRIMMED * len(values))
    winsorized = np.asarray(scipy.stats.mstats.winsorize(np.array(values), (TRIMMED, TRIMMED)))
    return t_95(kept - 1) * math.sqrt(len(values) * winsorized.var() / (kept * (kept - 1)))


@dataclass(frozen=True)
class Estimate:
    """One quantity, from its value in each repetition."""

    label: str
    values: tuple[float, ...]
    unit: str = ""
    source: str = ""  # lab/experiment
    exact: bool = False  # A count or a yes/no that was proved, and has no sampling error.
    is_ratio: bool = False

    @property
    def _on_log_scale(self) -> bool:
        return self.is_ratio and min(self.values) > 0

    @cached_property
    def value(self) -> float:
        if self._on_log_scale:
            return math.exp(centre([math.log(value) for value in self.values]))
        return centre(self.values)

    @cached_property
    def interval(self) -> tuple[float, float]:
        if self.exact:
            return min(self.values), max(self.values)
        if self._on_log_scale:
            factor = math.exp(min(half_width([math.log(value) for value in self.values]), 700))
            return self.value / factor, self.value * factor
        half = half_width(self.values)
        return self.value - half, self.value + half

    def __str__(self) -> str:
        low, high = self.interval
        if self.unit == "?":
            return f"{self.label}: {'varies' if low != high else 'yes' if low else 'no'}"
        spread = "" if self.exact and low == high else f" [{number(low)}, {number(high)}]"
        return f"{self.label}: {number(self.value)}{self.unit}{spread}"

    def named(self, label: str) -> Estimate:
        return replace(self, label=label)

    def over(self, other: Estimate, label: str) -> Estimate:
        """This divided by `other`. Repetitions ran in random order, so any pairing is fair."""
        pairs = zip(self.values, other.values, strict=False)
        ratios = tuple(mine / (theirs or 1e-9) for mine, theirs in pairs)
        return Estimate(label, ratios, "×", self.source, is_ratio=True)

    def between(self, least: float, most: float) -> Finding:
        """True if the whole interval lies inside, false if none of it does."""
        low, high = self.interval
        if least < low and high < most:
            return Finding(True, (self,))
        return Finding(False if high <= least or most <= low else None, (self,))

    def above(self, threshold: float) -> Finding:
        return self.between(threshold, math.inf)

    def below(self, threshold: float) -> Finding:
        return self.between(-math.inf, threshold)

    def exceeds(self, other: Estimate) -> Finding:
        """By 5% or more. A tie is false."""
        if min(other.values) <= 0:  # As a prompt wake-up can read, within the clocks' uncertainty.
            pairs = zip(self.values, other.values, strict=False)
            margins = tuple(mine - theirs - 0.05 * abs(theirs) for mine, theirs in pairs)
            return replace(replace(self, values=margins).above(0), evidence=(self, other))
        ratio = self.over(other, "ratio")
        return replace(ratio.above(1.05), evidence=(self, other, ratio))

    def about(self, other: Estimate, tolerance: float = 0.1) -> Finding:
        ratio = self.over(other, "ratio")
        return replace(ratio.between(1 - tolerance, 1 + tolerance), evidence=(self, other, ratio))


@dataclass(frozen=True)
class Finding:
    """True, false or undecided (None), with the figures that decided it."""

    outcome: bool | None
    evidence: tuple[Estimate, ...] = ()
    doubt: str = ""  # Why the figures cannot be trusted, whatever they say.

    def __invert__(self) -> Finding:
        return replace(self, outcome=None if self.outcome is None else not self.outcome)

    def __and__(self, other: Finding) -> Finding:
        outcomes = {self.outcome, other.outcome}
        outcome = False if False in outcomes else None if None in outcomes else True
        evidence = tuple(dict.fromkeys(self.evidence + other.evidence))
        return Finding(outcome, evidence, self.doubt or other.doubt)

    def __or__(self, other: Finding) -> Finding:
        return ~(~self & ~other)

    def given(self, control: Finding) -> Finding:
        """This finding, provided that a control came out as it must."""
        if control.outcome and not control.doubt:
            return self
        seen = "; ".join(map(str, control.evidence))
        return replace(self, doubt=self.doubt or f"A control misbehaved ({seen}).")

    def ever(self) -> Finding:
        """For a yes or no: one yes among the repetitions is enough."""
        return replace(self, outcome=self.outcome is not False)

    def showing(self, *more: Estimate) -> Finding:
        return replace(self, evidence=self.evidence + more)


def all_of(findings: Sequence[Finding]) -> Finding:
    result = Finding(True)
    for finding in findings:
        result &= finding
    return result
