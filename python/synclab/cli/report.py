"""`synclab report`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.cli.options import RunFolder, load_and_warn
from synclab.console import say, say_where
from synclab.errors import BadInput
from synclab.files import refuse_foreign


def show_races(path: Path, out: Path | None) -> None:
    from synclab.races.model import file_of, load
    from synclab.races.screen import OWN_PAGE, account, last_line, write_page

    races, beside = load(path), file_of(path).parent
    is_example = beside.resolve().is_relative_to(paths.EXAMPLES)
    out = out or (paths.RACES / "example" if is_example else beside)
    refuse_foreign(out / "index.html", OWN_PAGE)
    page = write_page(races, out).resolve()
    say("\n".join([*account(races), f"Report: {page}", last_line(races)]))


def report(
    folder: RunFolder,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. The run's folder by default."),
    ] = None,
    slides: Annotated[
        bool, typer.Option("--slides", help="Also write a PowerPoint deck for each lesson.")
    ] = False,
) -> None:
    """Draw a run (figures, traces, results.csv, index.html and the lessons), a profile or races."""
    if slides and not find_spec("pptx"):
        raise BadInput(f"--slides needs python-pptx: {sys.executable} -m pip install python-pptx")
    from synclab.profile.folder import is_profile
    from synclab.races.model import is_report

    if is_report(folder):
        if slides:
            raise BadInput(f"--slides is for a run of the labs, and {folder} is a report of races.")
        show_races(folder, out)
        return
    if is_profile(folder):
        if slides:
            raise BadInput(f"--slides is for a run of the labs, and {folder} is a profile.")
        from synclab.profile.showing.page import show_again

        show_again(folder, out)
        return
    from synclab.report import write_report

    found = load_and_warn(folder)
    if found.recorded and (paths.INSTALLED or found.path != folder):
        folder = paths.RUNS / "recorded" / found.name
    elif not folder.is_dir():
        folder = folder.with_name(f"{folder.stem}_report")
    say_where(write_report(found, out or folder, slides))
    if slides:
        say_where((out or folder) / "slides", "Slides")
