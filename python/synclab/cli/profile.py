"""The command line of `synclab profile`."""

import os
import time
from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.cli.seconds import positive_seconds, seconds
from synclab.errors import BadInput

ATTACHED_S = 10


def profile(
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND...")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder. One under profiles/ by default."),
    ] = None,
    skip: Annotated[
        float,
        typer.Option(parser=seconds, metavar="SECONDS", help="Leave out the start-up."),
    ] = 0,
    duration: Annotated[
        float | None,
        typer.Option(
            parser=positive_seconds,
            metavar="SECONDS",
            help="Measure this long. The program goes on.",
        ),
    ] = None,
    capture_range: Annotated[
        bool,
        typer.Option(
            "--capture-range", help="Measure only between cudaProfilerStart and cudaProfilerStop."
        ),
    ] = False,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND[,KIND...]", help="Exit with 1 if there is such a finding."),
    ] = None,
    accept: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Places whose findings are known, and fail nothing."),
    ] = None,
    pid: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Watch the CPU of a process that is already running."
        ),
    ] = None,
) -> None:
    """Run any program, and find which of its lines burn CPU or leave the GPU idle."""
    if pid and command:
        raise BadInput("name a command or a --pid, not both.")
    if not pid and not (command and command[0]):
        raise BadInput("name a command: synclab profile -- python train.py")
    if pid and not Path(f"/proc/{pid}/task/{pid}").exists():
        raise BadInput(f"there is no process {pid}.")
    if pid and pid not in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        raise BadInput(f"{pid} is a thread. Name its process.")
    if capture_range and (pid or skip):
        raise BadInput("--capture-range chooses the start itself, so it takes no --skip or --pid.")
    # For this process alone, which must have no threads yet.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from synclab.injection.accept import read_accepted
    from synclab.injection.command import name_of, shell_status, start
    from synclab.injection.folder import COUNTERS, claimed
    from synclab.injection.signals import Signals
    from synclab.profile.fail_on import kinds_in, verdict
    from synclab.profile.recording import program
    from synclab.profile.session import Session, tell

    kinds, accepted = kinds_in(fail_on or []), read_accepted(accept)

    def status_of(session: Session) -> int:
        status, why = verdict(session.profile, kinds) if kinds else (0, "")
        if status:
            tell(f"synclab: --fail-on: {why}")
        return status

    signals = Signals()
    if pid:
        with claimed(out, paths.PROFILES, "a profile") as folder:
            signals.end_on_any()
            session = Session(
                pid, f"process {pid}", folder, False, signals, [], accepted=accepted, fail_on=kinds
            )
            session.run(time.monotonic_ns(), skip, duration or ATTACHED_S)
        raise typer.Exit(status_of(session))
    assert command
    with claimed(out, paths.PROFILES, "a profile") as folder:
        from_ns = time.monotonic_ns() + int(1e9 * skip)
        environment, notes = program.environment_for(folder / COUNTERS, from_ns, capture_range)
        began_ns = time.monotonic_ns()
        child = start(command, environment, signals)
        session = Session(
            child.pid,
            name_of(command),
            folder,
            True,
            signals,
            notes,
            capture_range,
            accepted,
            kinds,
        )
        session.run(began_ns, skip, duration)
    session.wait_for_child()
    raise typer.Exit(shell_status(child, signals) or status_of(session))
