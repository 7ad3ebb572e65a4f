"""`synclab report`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.cli.options import RunFolder, load_and_warn
from synclab.console import say_where
from synclab.errors import BadInput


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
    """Draw a run (figures, traces, results.csv, index.html and the lessons), or a profile."""
    if slides and not find_spec("pptx"):
        raise BadInput(f"--slides needs python-pptx: {sys.executable} -m pip install python-pptx")
    from synclab.profile.folder import is_profile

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
