"""`synclab report`."""

from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.cli.options import RunFolder, load_and_warn
from synclab.console import say_where


def report(
    folder: RunFolder,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. The run's folder by default."),
    ] = None,
) -> None:
    """Draw a run (figures, traces, results.csv and index.html), or a profile."""
    from synclab.profile.folder import is_profile

    if is_profile(folder):
        from synclab.profile.showing.page import show_again

        show_again(folder, out)
        return
    from synclab.report import write_report

    found = load_and_warn(folder)
    if found.recorded and (paths.INSTALLED or found.path != folder):
        folder = paths.RUNS / "recorded" / found.name
    elif not folder.is_dir():
        folder = folder.with_name(f"{folder.stem}_report")
    say_where(write_report(found, out or folder))
