"""Regenerates the docs' figures, tables, quoted code and step-throughs.

Run it with: cmake --build --preset figures --target docs
docs/developing.md describes the markers.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import exec_tables
import profile_tables
import races_tables
import record_steps
from PIL import Image

from synclab.catalog import Cell, Chart, Lab, Matrix, Target, labs, table
from synclab.claims.verdicts import Verdict, judge_all
from synclab.draw import sheets_of
from synclab.draw.sheets import Sheet, save_all
from synclab.errors import Missing, SynclabError
from synclab.lessons import blocks
from synclab.lessons.steps import RECORDS, current_record, record_file
from synclab.paths import RECORDED, ROOT
from synclab.report.aims import targets_of
from synclab.results.estimates import number
from synclab.results.loading import load_run
from synclab.results.model import Run

MARKER = re.compile(r"<!--=(?!-->)(.+?)-->.*?<!--=-->", re.DOTALL)
FIGURE = re.compile(r"\]\([^)]*figures/(\w+)\.png\)")
STEPS = re.compile(r"(?m)^<!--=steps (\S+)-->$")
FIGURES = ROOT / "docs/figures"
MAIN_RUN = "h100"


@cache
def recorded(name: str = MAIN_RUN) -> Run:
    return load_run(RECORDED / name)


def summary(words: str) -> str:
    choice, *run = words.split()
    try:
        return blocks.summary(choice, recorded(*run))
    except Missing:
        return blocks.NOT_RECORDED


@cache
def verdicts(name: str) -> list[Verdict]:
    return judge_all(recorded(name))


def aims(names: str) -> str:
    def cell(target: Target | None) -> str:
        if not target:
            return "not measured"
        text = f"{number(target.measured)} ({number(target.limit)}) {target.unit}"
        return text if target.met else f"**{text}, missed**"

    library = labs()["09_adaptive_wait"]
    runs = [
        {(t.case, t.aim): t for t in targets_of(library, recorded(name))} for name in names.split()
    ]
    rows = ([*key, *(cell(run.get(key)) for run in runs)] for key in runs[0])
    return table(["Case", "Aim", *(f"recorded/{name}" for name in names.split())], rows)


def machines(names: str) -> str:
    keys = ("gpu_name", "driver", "runtime_cuda", "cpu_name", "usable_cores", "os_kernel", "date")
    runs = names.split()
    rows = ([key, *(recorded(run).machine[key] for run in runs)] for key in keys)
    return table(["", *(f"recorded/{run}" for run in runs)], rows)


def profile_costs(_: str) -> str:
    titles = {name: row[0] for name, row in import_module("synclab.lab_exec").PROGRAMS.items()}
    head, *rows = profile_tables.costs(titles)
    return table(head, rows)


def profile_programs(_: str) -> str:
    head, *rows = profile_tables.programs()
    return table(head, rows)


BLOCKS: dict[str, Callable[[str], str]] = {
    "summary": summary,
    "aims": aims,
    "exec": lambda name: exec_tables.results(recorded(name)),
    "exec_headline": lambda names: exec_tables.markdown(
        exec_tables.headline(recorded(), names.split())
    ),
    "machines": machines,
    "profile_costs": profile_costs,
    "profile_programs": profile_programs,
    "profile": profile_tables.example,
    "races_example": races_tables.example,
    "races_found": races_tables.found,
    "races_cost": races_tables.cost,
}


def content_of(kind: str, words: str, page: Path) -> str:
    if kind == "claims":
        return blocks.claims(words, page, verdicts(MAIN_RUN), verdicts("h200"))
    if kind in blocks.FROM_SOURCE:
        return blocks.FROM_SOURCE[kind](words, page)
    return BLOCKS[kind](words)


def filled(page: Path, match: re.Match[str]) -> str:
    kind, _, words = match[1].partition(" ")
    try:
        content = content_of(kind, words, page.resolve())
    except blocks.CANNOT_FILL as error:
        raise SynclabError(f"cannot fill <!--={match[1]}-->: {error!r}") from error
    return f"<!--={match[1]}-->\n\n{content}\n\n<!--=-->"


def stepped_through(pages: list[Path]) -> list[str]:
    texts = (page.read_text(encoding="utf-8") for page in pages)
    return sorted({source for text in texts for source in STEPS.findall(text)})


def pages() -> list[Path]:
    return [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/**/*.md")),
        *sorted(ROOT.glob("labs/*/*.md")),
    ]


def notice_for(lab: Lab, chart: Chart) -> Sheet:
    """What a page shows in place of a figure for which the recorded run has no data."""
    cell = Cell(f"synclab run {lab.name} draws it on your GPU.", dark=False)
    panel = Matrix("", {("", blocks.NOT_RECORDED): cell})
    return Sheet(chart.name, chart.title, "", "", {MAIN_RUN: [panel]})


def wanted_figures() -> list[Sheet]:
    names = {name for page in pages() for name in FIGURE.findall(page.read_text(encoding="utf-8"))}
    sheets: dict[str, Sheet] = {}
    for lab in labs().values():
        sheets |= {chart.name: notice_for(lab, chart) for chart in lab.charts}
        sheets |= {sheet.name: sheet for sheet in sheets_of(lab, {MAIN_RUN: recorded()})}
    return [sheet for name, sheet in sheets.items() if name in names]


def is_current(sheet: Sheet) -> bool:
    """Pixels differ between versions of matplotlib, so the figure's own description is compared."""
    if not (path := FIGURES / f"{sheet.name}.png").exists():
        return False
    with Image.open(path) as image:
        return bool(image.info.get("Description") == sheet.description)


def draw(sheets: list[Sheet]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_all(sheets, Path(folder))
        shutil.rmtree(FIGURES, ignore_errors=True)
        shutil.copytree(folder, FIGURES, ignore=shutil.ignore_patterns("*.svg"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="all of them by default")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if any is stale")
    parser.add_argument("--no-figures", action="store_true")
    options = parser.parse_args()

    problems = []
    for page in options.pages or pages():
        before = page.read_text(encoding="utf-8")
        try:
            after = MARKER.sub(partial(filled, page), before)
        except SynclabError as error:
            problems.append(f"{os.path.relpath(page)}: {error}")
            continue
        if after != before and options.check:
            problems.append(f"{os.path.relpath(page)} is stale")
        elif after != before:
            page.write_text(after, encoding="utf-8")

    sources = stepped_through(options.pages or pages())
    stale = [source for source in sources if not current_record(source)]
    if options.check:
        problems += [f"{record_file(source).name} is stale" for source in stale]
    elif options.pages or options.no_figures:
        for source in stale:
            record_steps.write_record(source)
    else:
        shutil.rmtree(RECORDS, ignore_errors=True)
        for source in sources:
            record_steps.write_record(source)

    if options.check and not options.no_figures:
        problems += [
            f"{sheet.name}.png is stale" for sheet in wanted_figures() if not is_current(sheet)
        ]
    elif not options.no_figures:
        draw(wanted_figures())
    print(*problems, sep="\n", end="\n" * bool(problems), file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
