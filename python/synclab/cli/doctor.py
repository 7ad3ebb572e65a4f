"""`synclab doctor`."""

import typer

from synclab.cli.options import Device, device_flags
from synclab.console import say
from synclab.toolchain.sandbox import HOW_TO_GET_ONE, find_sandbox


def doctor(device: Device = None) -> None:
    """Say whether this machine can give trustworthy results, and how to fix it."""
    from synclab.run.doctor import examine

    sandbox = find_sandbox()  # First, since grading needs no GPU.
    say(f"Sandbox: {sandbox.describe()}")
    if not sandbox.confines:
        say(f"synclab grade needs one, and so does synclab try on a GPU. {HOW_TO_GET_ONE}")
    raise typer.Exit(0 if examine(device_flags(device)) else 1)
