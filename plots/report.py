"""Draws a run: its figures, traces and tidy CSV, and one page that holds it all."""

from dataclasses import dataclass
from pathlib import Path

from . import advice, timelines
from .catalog import Lab, labs
from .conditions import warnings
from .drawing import Sheet, save_all
from .pages import sheets_of, write_page
from .results import Run
from .tables import Table, experiment_tables, write_tidy_csv
from .targets import targets
from .threads import THREADS
from .verdicts import judge_all, tally


@dataclass(frozen=True)
class Section:
    lab: Lab
    summaries: list[str]
    sheets: list[Sheet]
    tables: list[Table]


def section_of(run: Run, name: str) -> Section:
    lab = labs().get(name) or Lab(name, "A lab that this version of synclab does not know")
    result = run.labs[name]
    sheets = sheets_of(lab, {run.name: run})
    return Section(lab, list(lab.summarize(result)), sheets, experiment_tables(result))


def write_report(run: Run, out: Path) -> Path:
    sections = [section_of(run, name) for name in run.labs]
    save_all([sheet for section in sections for sheet in section.sheets], out / "figures")
    timelines.write_traces(run, out / "traces")
    write_tidy_csv(run, out / "results.csv")
    verdicts = judge_all(run)
    return write_page(
        "report.html",
        out,
        run=run,
        machine=run.machine,
        warnings=warnings(run) + timelines.disorder_warnings(run),
        choices=advice.choices(run),
        choice_rule=advice.RULE,
        tips=advice.tips(run),
        sections=sections,
        targets=targets(run),
        threads=THREADS,
        verdicts=verdicts,
        tally=tally(verdicts),
    )
