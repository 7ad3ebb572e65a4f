"""`synclab run`."""

from pathlib import Path
from typing import Annotated

import typer

from synclab.cli.options import Device, device_flags
from synclab.cli.seconds import positive_seconds
from synclab.errors import BadInput, NoGpu


def run(
    choices: Annotated[
        list[str] | None,
        typer.Argument(metavar="[LAB]...", help="By name or number. All of them by default."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Fewer samples, smaller sizes.")] = False,
    thorough: Annotated[bool, typer.Option("--thorough", help="Four times the samples.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new or empty folder for the run.")
    ] = None,
    repeat: Annotated[
        int, typer.Option(min=1, max=100, help="Run it all this often, for `compare`.")
    ] = 1,
    timeout: Annotated[
        float, typer.Option(parser=positive_seconds, metavar="SECONDS", help="For each lab.")
    ] = 900,
    draw: Annotated[bool, typer.Option("--report/--no-report", help="Draw the run.")] = True,
    or_recorded: Annotated[
        bool, typer.Option("--or-recorded", help="With no usable GPU, draw the recorded runs.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the last unfinished run, or the one in --out.")
    ] = False,
    device: Device = None,
) -> None:
    """Run the labs on this machine's GPU, and draw the results."""
    from synclab.run.plan import Plan
    from synclab.run.suite import choose_labs, draw_recorded, finish, measure

    if quick and thorough:
        raise BadInput("choose one of --quick and --thorough.")
    flags = ["--quick"] * quick + ["--thorough"] * thorough + device_flags(device)
    plan = Plan(choose_labs(choices or []), flags, repeat)
    try:
        if resume:
            finish(out, plan, bool(choices or flags or repeat > 1), timeout, draw)
        else:
            measure(out, plan, timeout, draw)
    except NoGpu as reason:
        if not or_recorded:
            raise
        draw_recorded(reason)
