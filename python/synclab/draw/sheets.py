"""Lays panels out as a figure, and saves it as PNG and SVG."""

import io
import math
import os
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from synclab.catalog import Lab
from synclab.catalog.charts import Bars, Lanes, Lines, Matrix, Panel
from synclab.catalog.style import GREY, RC, SPAN_COLOURS
from synclab.console import printable
from synclab.draw import labels, panels
from synclab.files import atomic_write, refuse_foreign
from synclab.processes import die_with_parent
from synclab.results import Run

WIDTH_INCHES = 10.5
DPI = 130
SPAN_NAMES = {"call": "in a call", "wait": "waiting", "compute": "computing"}


@dataclass(frozen=True)
class Sheet:
    """One figure. `runs` has its panels from each run, under the run's name."""

    name: str
    title: str
    note: str
    caption: str
    runs: Mapping[str, Sequence[Panel]]

    @property
    def panels(self) -> list[list[Any]]:
        """For each panel's title, that panel from each run, or None where a run lacks it."""
        by_title = [{panel.title: panel for panel in run} for run in self.runs.values()]
        titles = dict.fromkeys(title for run in by_title for title in run)
        return [[run.get(title) for run in by_title] for title in titles]

    @property
    def alt(self) -> str:
        first = next(run for run in self.runs.values() if run)
        parts = (f"{panel.title}: {panel.describe()}.".lstrip(": ") for panel in first)
        return " ".join([self.title, *parts])

    @property
    def description(self) -> str:
        return f"{self.alt} {self.note} {self.caption}"


def sheets_of(lab: Lab, runs: Mapping[str, Run]) -> list[Sheet]:
    """The lab's figures for which there is data. Timelines are drawn for a single run only."""
    caption = printable("; ".join(dict.fromkeys(run.caption_of(lab.name) for run in runs.values())))
    sheets = []
    for chart in lab.charts:
        panels = {
            printable(name): chart.panels(run.labs[lab.name]) if lab.name in run.labs else []
            for name, run in runs.items()
        }
        drawn = [panel for run in panels.values() for panel in run]
        if drawn and not (len(runs) > 1 and isinstance(drawn[0], Lanes)):
            sheets.append(Sheet(chart.name, chart.title, chart.note_for(drawn), caption, panels))
    return sheets


def shape_of(sheet: Sheet, specs: list[Panel]) -> tuple[int, int, float]:
    """Rows, columns and height in inches."""
    tall = [panels.rows_in(spec) for spec in specs if not isinstance(spec, Lines)]
    if not tall:
        columns = 1 if len(specs) == 1 else 2
        rows = math.ceil(len(specs) / columns)
        return rows, columns, 1.4 + (4.2 if rows == 1 else 3.2) * rows
    if isinstance(specs[0], Lanes):
        return len(specs), 1, 1.5 + sum(0.7 + 0.26 * count for count in tall)
    if isinstance(specs[0], Matrix):
        return len(specs), 1, 1.1 + sum(0.8 + 0.3 * count for count in tall)
    return 1, len(specs), 2.2 + max(tall) * (0.14 + 0.19 * len(sheet.runs))


def legend_of(sheet: Sheet, specs: list[Panel]) -> list[Artist]:
    if isinstance(specs[0], Lanes):
        kinds = {span.kind for spec in specs if isinstance(spec, Lanes) for span in spec.spans}
        shown = [(kind, colour) for kind, colour in SPAN_COLOURS.items() if kind in kinds]
        return [Patch(color=colour, label=SPAN_NAMES.get(kind, kind)) for kind, colour in shown]
    if len(sheet.runs) == 1 or isinstance(specs[0], Matrix):
        return []
    names = [textwrap.shorten(name, 200)[:28] for name in sheet.runs]
    handles: list[Artist] = []
    for run, name in enumerate(names):
        if isinstance(specs[0], Bars) and not specs[0].x.log:
            handles.append(
                Patch(fc=GREY, ec="white", hatch=panels.RUN_HATCHES[run], label=f" {name}")
            )
        else:
            dash, fill = panels.RUN_DASHES[run], panels.RUN_FILLS[run]
            handles.append(
                Line2D([], [], c=GREY, ls=dash, marker="o", fillstyle=fill, label=f" {name}")
            )
    return handles


def compose(sheet: Sheet) -> Figure:
    grouped = sheet.panels
    specs: list[Panel] = [next(panel for panel in group if panel) for group in grouped]
    rows, columns, height = shape_of(sheet, specs)
    handles = legend_of(sheet, specs)
    foot = "\n".join(textwrap.wrap(sheet.note, 150) + textwrap.wrap(sheet.caption, 150)[:2])
    foot_inches = 0.12 + 0.16 * (foot.count("\n") + 1)
    head_inches = 0.82 if handles else 0.5

    figure = Figure((WIDTH_INCHES, height), dpi=DPI)
    FigureCanvasAgg(figure)
    body = (0.005, foot_inches / height, 0.985, 1 - (foot_inches + head_inches) / height)
    figure.set_layout_engine("constrained", rect=body, wspace=0.04, hspace=0.05)
    figure.text(0.012, 1 - 0.14 / height, sheet.title, size=15, weight="bold", va="top")
    figure.text(0.012, 0.08 / height, foot, size=9, color=GREY, va="bottom")
    if handles:
        corner = (0.005, 1 - 0.42 / height)
        figure.legend(
            handles=handles, loc="upper left", bbox_to_anchor=corner, ncols=5, frameon=False
        )

    ratios = [panels.rows_in(spec) for spec in specs if isinstance(spec, Matrix)] or None
    grid = figure.add_gridspec(rows, columns, height_ratios=ratios)
    ends = [span.end_us for spec in specs if isinstance(spec, Lanes) for span in spec.spans]
    to_label = []
    for index, (group, spec) in enumerate(zip(grouped, specs, strict=True)):
        axes = figure.add_subplot(grid[index])
        axes.set_title(spec.title)
        if isinstance(spec, Lines):
            to_label.append((axes, panels.draw_lines(axes, group)))
        elif isinstance(spec, Matrix):
            panels.draw_matrix(axes, group)
        elif isinstance(spec, Lanes):
            panels.draw_lanes(axes, spec, max(ends) or 1)
        else:
            panels.draw_bars(axes, group)
            first = figure.axes[0]
            if index and [t.get_text() for t in axes.get_yticklabels()] == [
                t.get_text() for t in first.get_yticklabels()
            ]:
                axes.tick_params(labelleft=False)
    panels.share_ranges(list(zip(figure.axes, specs, strict=True)))

    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes, wanted in to_label:
        if wanted:
            labels.place(axes, wanted)
    return figure


def save(sheet: Sheet, folder: Path) -> None:
    with matplotlib.rc_context(RC), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name may be in any script.
        figure = compose(sheet)
        with atomic_write(folder / f"{sheet.name}.svg") as draft:
            figure.savefig(draft, metadata={"Date": None})
        pixels = io.BytesIO()
        figure.savefig(pixels, format="png", pil_kwargs={"compress_level": 0})
    # A palette makes the file a third of the size, which keeps the report small enough to mail.
    image = Image.open(pixels).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
    about = PngInfo()
    about.add_itxt("Description", sheet.description)
    with atomic_write(folder / f"{sheet.name}.png") as draft:
        image.save(draft, pnginfo=about)


def refuse_foreign_figures(sheets: Sequence[Sheet], folder: Path) -> None:
    for sheet in sheets:
        refuse_foreign(folder / f"{sheet.name}.png", rb"^\x89PNG.*iTXtDescription")
        refuse_foreign(folder / f"{sheet.name}.svg", rb"^(?!.*<dc:date>).*<dc:title>Matplotlib")


def save_all(sheets: Sequence[Sheet], folder: Path) -> None:
    refuse_foreign_figures(sheets, folder)
    folder.mkdir(parents=True, exist_ok=True)
    workers = min(8, len(sheets) // 6, len(os.sched_getaffinity(0)))
    if workers < 2:
        for sheet in sheets:
            save(sheet, folder)
        return
    with ProcessPoolExecutor(workers, get_context("spawn"), die_with_parent) as pool:
        list(pool.map(save, sheets, [folder] * len(sheets)))
