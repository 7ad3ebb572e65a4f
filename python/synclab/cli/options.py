"""The arguments that several commands share, and what they choose."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from synclab.console import progress_bar, say
from synclab.course.definition.exercises import Exercise
from synclab.course.judging.policy import Policy
from synclab.course.judging.prebuilt import PrebuiltExercise, prepare
from synclab.errors import NoGpu
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU, GPU_LESS, why_no_gpu

if TYPE_CHECKING:
    from synclab.results import Run


class Runtime(str, Enum):
    auto = "auto"
    gpu = GPU
    gpu_less = GPU_LESS


Choices = Annotated[
    list[str] | None,
    typer.Argument(metavar="[EXERCISE]...", help="By name or number. All of them by default."),
]
RuntimeOption = Annotated[Runtime, typer.Option(help="auto takes the GPU if it can.")]
CourseOption = Annotated[
    Path | None,
    typer.Option(
        "--course",
        metavar="DIR",
        help="The course's folder. By default the one that you are in, or else the built-in one.",
    ),
]


def prepare_for(
    exercises: list[Exercise], wanted: Runtime, policy: Policy
) -> list[PrebuiltExercise]:
    """Chooses the runtime, says which, and compiles all but the answers."""
    tools = find_toolchain()
    with progress_bar() as bar:
        bar.add_task("Compiling the checks", total=None)
        reason = "" if wanted == Runtime.gpu_less else why_no_gpu(tools, policy.sandbox)
        if reason and wanted == Runtime.gpu:
            raise NoGpu(f"no usable GPU: {reason}.\n--runtime {GPU_LESS} needs none.")
        runtime = GPU_LESS if reason or wanted == Runtime.gpu_less else GPU
        say(f"Runtime: {runtime}" + (f" (no usable GPU: {reason})" if reason else ""))
        return prepare(exercises, runtime, tools, policy)


RunFolder = Annotated[
    Path, typer.Argument(metavar="RUN", help="A run's folder, a zip of it, or a lab's JSON.")
]
Device = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="The GPU to use. 0 by default.")
]


def load_and_warn(path: Path) -> "Run":
    from synclab.results import load_run, warnings

    found = load_run(path)
    for warning in warnings(found):
        say(f"Warning: {warning}", error=True)
    return found


def device_flags(device: int | None) -> list[str]:
    return [] if device is None else [f"--device={device}"]
