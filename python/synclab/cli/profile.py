"""The command line of `synclab profile`."""

import errno
import os
import re
import shutil
import time
from pathlib import Path
from typing import Annotated

import typer

from synclab.console import say
from synclab.errors import BadInput
from synclab.locks import locked
from synclab.profile import program
from synclab.profile.signals import Signals
from synclab.profile.store import LEDGERS, SIGNATURES, new_folder, refuse_foreign_files

ATTACHED_S = 10


def name_of(command: list[str]) -> str:
    """Its program and script. Other arguments may hold secrets, and are not stored."""
    scripts = [word for word in command[1:] if re.fullmatch(r"[^\s=]+\.(py|sh)", word)]
    return " ".join(Path(word).name for word in [command[0], *scripts[:1]])


def profile(
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND...")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder under profiles/ by default.")
    ] = None,
    skip: Annotated[
        float,
        typer.Option(min=0, max=1e9, metavar="SECONDS", help="Leave out the start-up."),
    ] = 0,
    duration: Annotated[
        float | None,
        typer.Option(
            min=0.1,
            max=1e9,
            metavar="SECONDS",
            help="Measure this long. The program goes on.",
        ),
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
    # For this process alone, which must have no threads yet.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from synclab.profile.watch import Watch

    signals = Signals()
    if out:
        refuse_foreign_files(out)
    folder = (out or new_folder()).resolve()
    ledgers = folder / LEDGERS
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, 0):
        began_ns = time.monotonic_ns()
        notes: list[str] = []
        if command:
            shutil.rmtree(ledgers, ignore_errors=True)
            environment, notes = program.environment_for(ledgers, began_ns + int(1e9 * skip))
            ledgers.mkdir()
            try:
                began_ns = time.monotonic_ns()
                child = program.start(command, environment, signals)
                pid = child.pid
            except OSError as error:
                signals.dismiss_witness()
                shutil.rmtree(ledgers if out else folder)
                say(f"synclab: {command[0]}: {error.strerror}", error=True)
                raise typer.Exit(127 if error.errno == errno.ENOENT else 126) from error
        else:
            signals.end_on_any()
        assert pid
        for earlier in SIGNATURES:
            (folder / earlier).unlink(missing_ok=True)
        name = name_of(command) if command else f"process {pid}"
        watch = Watch(pid, name, folder, bool(command), signals, notes)
        watch.run(began_ns, skip, duration or (None if command else ATTACHED_S))
    signals.dismiss_witness()
    status = child.wait() if command else 0
    raise typer.Exit(status if status >= 0 else 128 - status)  # As a shell gives it.
