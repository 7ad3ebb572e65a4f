"""The command line of `synclab races`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.console import say
from synclab.errors import BadInput

SAVE_EVERY_S, WORKERS_S = 1, 3


def races(
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND...")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder. One under races/ by default."),
    ] = None,
    accept: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Known races: a file:line or file:function a line."),
    ] = None,
) -> None:
    """Run any program on a GPU, and find the waits that it is missing."""
    if not (command and command[0]):
        raise BadInput("name a command: synclab races -- python train.py")
    from synclab.exec.inherited import first_environment
    from synclab.injection.accept import read_accepted
    from synclab.injection.command import (
        name_of,
        reap_orphans,
        shell_status,
        start,
        workers_outlast,
    )
    from synclab.injection.folder import COUNTERS, claimed
    from synclab.injection.signals import Signals
    from synclab.races.build import build, find_gpus
    from synclab.races.check import Check, refuse_other_tool
    from synclab.races.gaps import GAPS
    from synclab.races.model import Gap, save
    from synclab.races.screen import account, last_line, write_page

    accepted = read_accepted(accept)
    refuse_other_tool()
    built = build(find_gpus())
    with claimed(out, paths.RACES, "a report") as folder:
        check = Check(built, folder / COUNTERS, name_of(command), accepted)
        environment, signals = check.environment(first_environment()), Signals()
        child = start(command, environment, signals)
        while not signals.over.wait(SAVE_EVERY_S):
            reap_orphans(child.pid)
            with suppress(OSError):  # A full disk must not end the program's run.
                if check.has_news():
                    save(check.report(None), folder)
        status = shell_status(child, signals)
        has_workers = workers_outlast(WORKERS_S)
        report = check.report(status)
        if has_workers and all(gap.reason != "cut_short" for gap in report.not_seen):
            report.not_seen.append(Gap("cut_short", GAPS["cut_short"], 1, []))
        say("\n".join(["", *account(report)]), error=True)
        save(report, folder)
        say(f"Report: {write_page(report, folder)}\n{last_line(report)}", error=True)
    raise typer.Exit(report.exit_status)
