"""Draws one panel. Each function takes the same panel from one run or from several."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, get_args

from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.patches import Rectangle
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    NullLocator,
)

from synclab.catalog.charts import Axis, Bars, Lanes, Lines, Matrix, Panel
from synclab.catalog.style import INK, LOOKS, SPAN_COLOURS, duration, size
from synclab.draw.labels import Label
from synclab.results.estimates import number

# What tells runs apart in an overlay, where colour already stands for the thing measured.
RUN_DASHES = ("-", "--", ":", "-.")
Fill = Literal["full", "none", "left", "bottom"]
RUN_FILLS: tuple[Fill, ...] = get_args(Fill)
RUN_HATCHES = ("", "///", "...", "xxx")

FORMATS: dict[str, Callable[[float], str]] = {
    "number": lambda value: f"{value:,.10g}",
    "count": number,
    "percentile": number,
    "bytes": size,
    "time": duration,
}


def dress(axis: MatplotlibAxis, spec: Axis) -> None:
    axis.set_label_text(spec.label)
    if spec.kind == "bytes":
        axis.set_major_locator(FixedLocator([4, 1 << 10, 1 << 20, 1 << 28]))
        axis.set_minor_locator(NullLocator())
    elif axis.get_scale() == "symlog":
        axis.set_minor_locator(NullLocator())
    elif spec.log and spec.kind == "count":
        axis.set_major_locator(LogLocator(2, numticks=12))
        axis.set_minor_locator(NullLocator())
    elif spec.log:
        low, high = axis.get_view_interval()
        is_horizontal = axis.get_label().get_rotation() == 0
        steps = (1, 2, 5) if high / low < (60 if is_horizontal else 150) else (1,)
        axis.set_major_locator(LogLocator(10, steps, numticks=12))
        if is_horizontal and spec.kind == "time" and high / low > 1e6:
            axis.set_major_locator(LogLocator(100, numticks=12))  # Their labels would touch.
        axis.set_minor_formatter(NullFormatter())
    elif spec.kind == "count":
        axis.set_major_locator(MaxNLocator(integer=True))
    elif spec.kind == "percentile":
        axis.set_ticks(range(0, 101, 25))
    elif spec.kind == "time":
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: FORMATS[spec.kind](value)))
    axis.grid(True)


def share_ranges(drawn: list[tuple[Axes, Panel]]) -> None:
    groups: dict[tuple[Axis, str], list[tuple[MatplotlibAxis, Callable[..., object]]]] = {}
    for axes, panel in drawn:
        if isinstance(panel, Lines) and panel.y.shared:
            groups.setdefault((panel.y, axes.get_yscale()), []).append((axes.yaxis, axes.set_ylim))
        elif isinstance(panel, Bars) and panel.x.shared:
            groups.setdefault((panel.x, axes.get_xscale()), []).append((axes.xaxis, axes.set_xlim))
    for (spec, scale), group in groups.items():
        ends = [end for axis, _ in group for end in axis.get_view_interval()]
        for axis, set_limits in group:
            set_limits(min(ends), max(ends))
            dress(axis, replace(spec, log=scale != "linear"))


def widen(limits: tuple[float, float], share: float, log: bool) -> tuple[float, float]:
    """Makes room for labels beyond the second limit."""
    low, high = limits
    return low, high * (high / low) ** share if log else high + share * (high - low)


def widen_along(
    axis: MatplotlibAxis, limits: tuple[float, float], share: float
) -> tuple[float, float]:
    scale = axis.get_transform()
    first, second = scale.transform(limits)
    return limits[0], float(
        scale.inverted().transform([widen((first, second), share, False)[1]])[0]
    )


def make_logarithmic(set_scale: Callable[..., None], values: list[float]) -> None:
    """A coarse clock can read zero or less. The scale then has a linear stretch around zero."""
    if min(values) > 0:
        set_scale("log")
    else:
        least = min((abs(value) for value in values if value), default=1)
        least = max(least, max(map(abs, values)) / 1000)
        set_scale("symlog", linthresh=10 ** math.floor(math.log10(least)), linscale=0.5)


def draw_lines(axes: Axes, runs: list[Lines | None]) -> list[Label]:
    spec = next(panel for panel in runs if panel)
    labels: dict[str, Label] = {}
    for run, panel in enumerate(runs):
        for series in panel.series if panel else []:
            if not (points := series.points):
                continue
            look = LOOKS[series.look]
            for point in points:
                spread = [point.low, point.high]
                axes.plot([point.x] * 2, spread, color=look.colour, alpha=0.45, lw=1.4)
                if point.note:
                    labels.setdefault(
                        point.note, Label(point.note, look.colour, (point.x, point.y))
                    )
            axes.plot(
                [point.x for point in points],
                [point.y for point in points],
                color=look.colour,
                marker=look.marker,
                markersize=13 if look.marker == "*" else 6.5,
                linestyle=RUN_DASHES[run] if len(runs) > 1 else look.dash,
                fillstyle=RUN_FILLS[run],
            )
            if not points[-1].note:
                end = points[-1].x, points[-1].y
                labels.setdefault(series.label, Label(series.label, look.colour, end))

    every = [point for panel in runs if panel for line in panel.series for point in line.points]
    if spec.x.log and every:
        make_logarithmic(axes.set_xscale, [point.x for point in every])
    if spec.y.log and every:
        make_logarithmic(axes.set_yscale, [y for point in every for y in (point.y, point.low)])
    axes.margins(0.06, 0.12)
    axes.set_xlim(widen_along(axes.xaxis, axes.get_xlim(), 0.3))
    if any(point.note for series in spec.series for point in series.points):
        # A line with a label at every point needs room on its left as well.
        axes.set_xlim(widen_along(axes.xaxis, axes.get_xlim()[::-1], 0.22)[::-1])
    if not spec.y.log and axes.dataLim.y0 >= 0:
        axes.set_ylim(bottom=0, top=1.12 * axes.dataLim.y1 or 1)
    if axes.lines:
        dress(axes.xaxis, spec.x)
        dress(axes.yaxis, spec.y)
        limits = axes.get_xlim()  # The room for labels needs no ticks.
        first = limits[0] if axes.dataLim.x0 < 0 else max(0, limits[0])
        last = 1.1 * axes.dataLim.x1
        axes.set_xticks([tick for tick in axes.get_xticks() if first <= tick <= last])
        axes.tick_params(which="minor", bottom=False)
        axes.set_xlim(limits)
    return list(labels.values())


def draw_bars(axes: Axes, runs: list[Bars | None]) -> None:
    spec = next(panel for panel in runs if panel)
    rows = list(dict.fromkeys(bar.label for panel in runs if panel for bar in panel.bars))
    height = 0.74 / len(runs)
    every = [
        value for panel in runs if panel for bar in panel.bars for value in bar.estimate.values
    ]
    log = spec.x.log and min(every) > 0
    for run, panel in enumerate(runs):
        for bar in panel.bars if panel else []:
            y = rows.index(bar.label) + (run - (len(runs) - 1) / 2) * height
            value, low, high = (
                bar.estimate.value,
                min(bar.estimate.values),
                max(bar.estimate.values),
            )
            colour = LOOKS[bar.look].colour
            if log:  # A bar's length means nothing on a log axis.
                axes.plot(
                    value,
                    y,
                    marker=LOOKS[bar.look].marker,
                    color=colour,
                    markersize=9,
                    fillstyle=RUN_FILLS[run],
                )
            else:
                axes.barh(y, value, height, color=colour, edgecolor="white", hatch=RUN_HATCHES[run])
            text = duration(value) if spec.x.kind == "time" else number(value)
            axes.plot([low, high], [y, y], color=INK, linewidth=1.2)
            axes.annotate(text, (high, y), (8, 0), textcoords="offset points", va="center", size=10)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    if log:
        axes.set_xscale("log")
        axes.set_xlim(widen((min(every) / 1.5, max(every)), 0.28, log=True))
        axes.yaxis.grid(True)
    else:
        axes.set_xlim(min(0, *every), 1.3 * max(every) or 1)
    dress(axes.xaxis, Axis(spec.x.label, log, spec.x.kind))


def draw_matrix(axes: Axes, runs: list[Matrix | None]) -> None:
    places = list(dict.fromkeys(place for panel in runs if panel for place in panel.cells))
    rows = list(dict.fromkeys(row for row, _ in places))
    columns = list(dict.fromkeys(column for _, column in places))
    for row, column in places:
        cells = [panel.cells.get((row, column)) if panel else None for panel in runs]
        texts = [cell.text if cell else "–" for cell in cells]
        dark = {cell.dark for cell in cells if cell}
        colour = "#FFE9A8" if len(dark) > 1 else "#5B2340" if True in dark else "#EDF1F4"
        x, y = columns.index(column), rows.index(row)
        axes.add_patch(
            Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white", lw=2)
        )
        text = texts[0] if len(set(texts)) == 1 else " / ".join(texts)
        ink = "white" if dark == {True} else INK
        axes.text(x, y, text, ha="center", va="center", color=ink, size=10.5)
    axes.set_xticks(range(len(columns)), columns)
    axes.set_yticks(range(len(rows)), rows)
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw_lanes(axes: Axes, panel: Lanes, end_us: float) -> None:
    lanes = sorted({span.lane for span in panel.spans})
    for layer, (kind, colour) in enumerate(SPAN_COLOURS.items()):
        for y, lane in enumerate(lanes):
            spans = [span for span in panel.spans if (span.kind, span.lane) == (kind, lane)]
            # Nothing is drawn too thin to see.
            bars = [(s.begin_us, max(s.end_us - s.begin_us, end_us / 500)) for s in spans]
            edge = 0.5 if kind in ("kernel", "wait") or len(spans) in range(5, 30) else 0
            axes.broken_barh(
                bars,
                (y - 0.38, 0.76),
                facecolor=colour,
                edgecolor="white",
                lw=edge,
                zorder=2 + layer,
            )
            for span in spans:
                fits = (span.end_us - span.begin_us) / end_us > 0.0125 * len(span.label)
                if fits and len(panel.spans) < 100:
                    middle = (span.begin_us + span.end_us) / 2
                    ink = INK if kind in ("wait", "compute") else "white"
                    axes.text(
                        middle,
                        y,
                        span.label,
                        ha="center",
                        va="center",
                        color=ink,
                        size=10,
                        zorder=9,
                    )
    axes.set_yticks(range(len(lanes)), lanes)
    axes.set(xlim=(-0.005 * end_us, 1.01 * end_us), ylim=(len(lanes) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    dress(axes.xaxis, Axis("", kind="time"))


def rows_in(panel: Bars | Matrix | Lanes) -> int:
    if isinstance(panel, Bars):
        return len(panel.bars)
    if isinstance(panel, Matrix):
        return len({row for row, _ in panel.cells})
    return math.ceil(1.3 * len({span.lane for span in panel.spans}))
