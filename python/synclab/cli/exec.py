"""`synclab exec`: becomes the user's command, with the library of tools/exec loaded into it."""

import os
from enum import Enum
from typing import Annotated

import typer

from synclab.errors import BadInput
from synclab.exec.inherited import first_environment, restore_signals
from synclab.exec.launcher import launcher


class Wait(str, Enum):
    adaptive = "adaptive"
    blocking = "blocking"
    spin = "spin"
    yield_ = "yield"


def execute(
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND...")] = None,
    wait: Annotated[
        Wait, typer.Option(help="The others force one of CUDA's own modes.")
    ] = Wait.adaptive,
    slow_polling: Annotated[
        bool, typer.Option("--slow-polling", help="Also sleep in the program's own query loops.")
    ] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print what was saved, when each process exits.")
    ] = False,
    where: Annotated[
        bool, typer.Option("--where", help="Print the path of the launcher that needs no Python.")
    ] = False,
) -> None:
    """Run any CUDA program so that it sleeps while it waits for the GPU, and wakes on time."""
    if where:
        print(launcher())
        return
    if not command or not command[0]:
        raise BadInput("name a command: synclab exec -- python train.py")
    flags = [f"--wait={wait.value}", *["--slow-polling"] * slow_polling, *["--summary"] * summary]
    program = str(launcher())
    restore_signals()
    os.execve(program, [program, *flags, "--", *command], first_environment())
