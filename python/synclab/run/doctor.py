"""`synclab doctor`: runs only the control that every lab carries, and judges it as a run's."""

import tempfile
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from synclab.console import printable, say
from synclab.errors import NoGpu, SynclabError
from synclab.results.conditions import CONDITIONS, NOTHING, Reading, findings
from synclab.results.model import LabResult
from synclab.run import programs

LAB = "05_launch_overhead"
READINGS = {Reading.ORDER: "order", Reading.TIME: "time", Reading.CPU: "CPU cost"}


def look(flags: list[str]) -> LabResult:
    programs.need([LAB])
    with tempfile.TemporaryDirectory() as scratch:
        only = [*flags, "--benchmark_filter=^conditions"]
        outcome = programs.run_lab(LAB, Path(scratch), only, 120, lambda _: None)
    if outcome.failure or not outcome.result:
        kind = NoGpu if outcome.no_gpu else SynclabError
        raise kind(outcome.failure.removeprefix(f"{LAB}: "))
    return outcome.result


def examine(flags: list[str]) -> bool:
    """Prints each check, and returns whether nothing spoils a measurement."""
    lab = look(flags)
    line = (
        "GPU:  {gpu_name}, driver {driver} (CUDA {driver_cuda}), built with CUDA {runtime_cuda}\n"
        "Host: {cpu_name}, {usable_cores} usable cores\n"
    )
    say(line.format_map(lab.context))

    found = findings(lab)
    table = Table.grid("", "", "", padding=(0, 2))
    for condition in CONDITIONS:
        if condition not in found:
            table.add_row(Text("ok", "green"), condition.check)
        else:
            mark = Text("PROBLEM", "bold red") if condition.spoils else Text("note", "yellow")
            table.add_row(mark, condition.check, Text(printable(str(condition))))
    Console(highlight=False).print(table)

    spoiled = NOTHING
    for condition in found:
        spoiled |= condition.spoils
    if lost := [name for reading, name in READINGS.items() if reading & spoiled]:
        say(f"\nThe labs will run, but claims about {' or '.join(lost)} will be inconclusive.")
    else:
        say("\nThis machine can give trustworthy results. Next: synclab run")
    return not lost
