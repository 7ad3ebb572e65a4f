"""`synclab doctor`."""

import typer

from synclab.cli.options import Device, device_flags


def doctor(device: Device = None) -> None:
    """Say whether this machine can give trustworthy results, and how to fix it."""
    from synclab.run.doctor import examine

    raise typer.Exit(0 if examine(device_flags(device)) else 1)
