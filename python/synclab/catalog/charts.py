"""What a figure shows, as data. Keeping it apart from the drawing lets runs be overlaid."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from synclab.results.estimates import Estimate, number
from synclab.results.model import Case, Span


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    note: str = ""
    has_samples: bool | None = (
        None  # Whether there were any, for a point that is meant to use them.
    )

    @staticmethod
    def of(x: float, estimate: Estimate) -> Point:
        """The estimate, with the range of its repetitions as the spread."""
        return Point(x, estimate.value, min(estimate.values), max(estimate.values))

    @staticmethod
    def sampled(x: float, case: Case, metric: str, note: str = "") -> Point:
        """The median of the raw samples, with their middle 80% as the spread."""
        low, middle, high = (case.quantile(metric, fraction) for fraction in (0.1, 0.5, 0.9))
        return Point(x, middle, low, high, note, metric in case.samples)


@dataclass(frozen=True)
class Series:
    label: str
    look: str  # A key of style.LOOKS.
    points: list[Point]

    @staticmethod
    def sweep(label: str, look: str, cases: Iterable[Case], along: str, metric: str) -> Series:
        points = [Point.of(float(case.params[along]), case[metric]) for case in cases]
        return Series(label, look, points)


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool = False
    kind: str = "number"  # Or "count", "percentile", "bytes", or "time" for microseconds.
    shared: bool = False  # Whether a figure's panels have one range on this axis of values.


@dataclass(frozen=True)
class Lines:
    """A series of one point is a labelled dot."""

    title: str
    x: Axis
    y: Axis
    series: list[Series]

    def is_empty(self) -> bool:
        return not any(series.points for series in self.series)

    def describe(self) -> str:
        ranges = [
            f"{series.label} "
            + " to ".join(dict.fromkeys(number(series.points[end].y) for end in (0, -1)))
            for series in self.series
            if series.points
        ]
        return f"{self.y.label} against {self.x.label}: {'; '.join(ranges)}"


@dataclass(frozen=True)
class Bar:
    label: str
    look: str
    estimate: Estimate


@dataclass(frozen=True)
class Bars:
    title: str
    x: Axis
    bars: list[Bar]

    def is_empty(self) -> bool:
        return not self.bars

    def describe(self) -> str:
        values = (f"{bar.label} {number(bar.estimate.value)}" for bar in self.bars)
        return f"{self.x.label}: {'; '.join(values)}"


@dataclass(frozen=True)
class Cell:
    text: str
    dark: bool


@dataclass(frozen=True)
class Matrix:
    title: str
    cells: dict[tuple[str, str], Cell]  # By row and column, in the order of drawing.

    def is_empty(self) -> bool:
        return not self.cells

    def describe(self) -> str:
        rows: dict[str, list[str]] = {}
        for (row, _), cell in self.cells.items():
            rows.setdefault(row, []).append(cell.text)
        columns = ", ".join(dict.fromkeys(" ".join(column.split()) for _, column in self.cells))
        return f"For {columns}: " + "; ".join(f"{row}: {', '.join(t)}" for row, t in rows.items())


@dataclass(frozen=True)
class Lanes:
    """A timeline."""

    title: str
    spans: list[Span] = field(repr=False)

    def is_empty(self) -> bool:
        return not self.spans

    def describe(self) -> str:
        end = max(span.end_us for span in self.spans)
        kernels = sum(span.kind == "kernel" for span in self.spans)
        return f"a timeline of {number(end)} µs with {kernels} kernel{'s' * (kernels != 1)}"


Panel = Lines | Bars | Matrix | Lanes


def gate_cell(case: Case) -> Cell:
    """What the gate proved about a call."""
    finding = case.blocked("blocked")
    if finding.doubt or finding.outcome is None:
        return Cell("unsure", dark=False)
    return Cell("waits" if finding.outcome else "returns", dark=finding.outcome)


def count_cell(case: Case) -> Cell:
    """In how many of a case's tries the data was wrong."""
    text = f"wrong in {case['wrong'].value:.0f} of {case['tries'].value:.0f}"
    return Cell(text, dark=case["wrong"].value > 0)
