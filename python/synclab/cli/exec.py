"""`synclab exec`: becomes the user's command, with the library of tools/exec loaded into it."""

import ctypes
import errno
import os
import signal
import subprocess
from enum import Enum
from typing import Annotated

import typer

from synclab.console import say
from synclab.errors import BadInput
from synclab.exec.launcher import first_environment, launcher, pairs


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
    # The launcher only says what to set. A shell would drop some variables, and add others.
    flags = [f"--wait={wait.value}", *["--slow-polling"] * slow_polling, *["--summary"] * summary]
    asked = ["/bin/sh", str(launcher()), *flags, "--print-environment"]
    answer = subprocess.run(
        asked,
        env=os.environ | {"PATH": f"{os.environ.get('PATH', '')}:{os.defpath}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    if answer.returncode:
        raise typer.Exit(answer.returncode)

    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
        signal.signal(number, signal.SIG_DFL)
    environment = first_environment() | pairs(answer.stdout, b"\n")
    # The C library's function also runs a script that has no #! line, as a shell would.
    words = [os.fsencode(word) for word in command]
    entries = [name + b"=" + value for name, value in environment.items()]
    lists = ((ctypes.c_char_p * (len(items) + 1))(*items) for items in (words, entries))
    ctypes.CDLL(None, use_errno=True).execvpe(words[0], *lists)
    say(f"synclab: {command[0]}: {os.strerror(ctypes.get_errno())}", error=True)
    raise typer.Exit(127 if ctypes.get_errno() == errno.ENOENT else 126)
