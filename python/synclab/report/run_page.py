"""Draws a run: its figures, traces and tidy CSV, one page that holds it all, and the lessons."""

from dataclasses import dataclass, field
from pathlib import Path

from synclab.catalog import Target
from synclab.catalog.registry import Lab, labs
from synclab.claims.threads import THREADS
from synclab.claims.verdicts import judge_all, tally
from synclab.draw import sheets_of, traces
from synclab.draw.sheets import Sheet, refuse_foreign_figures, save_all
from synclab.files import atomic_write, refuse_foreign
from synclab.lessons.blocks import joined
from synclab.lessons.links import place_of
from synclab.lessons.markup import computed_html
from synclab.lessons.path import lessons
from synclab.lessons.readings import Readings
from synclab.lessons.site import SIGNATURES, site_files
from synclab.report import advice
from synclab.report.aims import targets_of
from synclab.report.edits import keeping_edits
from synclab.report.pages import figure_files, write_page
from synclab.report.tables import TIDY_CSV, Table, experiment_tables, write_tidy_csv
from synclab.results.conditions import TIMED, spoilers, warnings
from synclab.results.model import Run
from synclab.templating import PAGE


@dataclass(frozen=True)
class Section:
    lab: Lab
    summaries: list[str]
    sheets: list[Sheet]
    tables: list[Table]
    targets: list[Target] = field(default_factory=list)
    spoiled: str = ""  # Why its times or CPU costs cannot be trusted.
    unmeasured: list[str] = field(default_factory=list)  # The titles of figures with no data.

    @property
    def summary_html(self) -> str:
        return computed_html(joined(self.summaries))


def section_of(run: Run, name: str) -> Section:
    lab = labs().get(name) or Lab(name, "A lab that this version of synclab does not know")
    result = run.labs[name]
    sheets = sheets_of(lab, {run.name: run})
    summaries = list(lab.summarize(result))
    spoiled = " ".join(condition.cause for condition in spoilers(run, result, TIMED))
    targets = [] if spoiled else targets_of(lab, run)
    unmeasured = [chart.title for chart in lab.charts if not chart.panels(result)]
    return Section(lab, summaries, sheets, experiment_tables(result), targets, spoiled, unmeasured)


def write_report(run: Run, out: Path, slides: bool = False) -> Path:
    refuse_foreign(out / "index.html", PAGE)
    refuse_foreign(out / "results.csv", TIDY_CSV)
    traces.refuse_foreign_traces(run, out / "traces")
    sections = [section_of(run, name) for name in run.labs]
    sheets = [sheet for section in sections for sheet in section.sheets]
    refuse_foreign_figures(sheets, out / "figures")
    readings = Readings(run, {sheet.name: sheet for sheet in sheets})
    pages = site_files(readings, slides)
    decks = [lesson.deck for lesson in lessons() if slides]
    for name in [*pages, *decks]:
        refuse_foreign(out / name, SIGNATURES.get(Path(name).suffix, b""))
    with keeping_edits(out, ["index.html", "results.csv", *figure_files(sheets), *pages, *decks]):
        save_all(sheets, out / "figures")
        traces.write_traces(run, out / "traces")
        write_tidy_csv(run, out / "results.csv")
        for name, content in pages.items():
            with atomic_write(out / name) as draft:
                draft.write_bytes(content)
        if slides:
            from synclab.lessons.slides import write_decks  # python-pptx is optional.

            write_decks(readings, out)
        return write_run_page(run, sections, out)


def write_run_page(run: Run, sections: list[Section], out: Path) -> Path:
    verdicts = judge_all(run)
    return write_page(
        "report.html",
        out,
        run=run,
        machine=run.machine,
        warnings=warnings(run) + traces.disorder_warnings(run),
        choices=advice.choices(run),
        choice_rule=advice.RULE,
        tips=advice.tips(run),
        sections=sections,
        absent=[name for name, lab in labs().items() if lab.by_default and name not in run.labs],
        lessons={lesson.name: f"lessons/{place_of(lesson.file)}" for lesson in lessons()},
        threads=THREADS,
        verdicts=verdicts,
        tally=tally(verdicts),
    )
