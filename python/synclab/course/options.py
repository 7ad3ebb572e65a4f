"""The arguments that `check`, `handout` and `grade` share, and what they choose."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from synclab.console import progress_bar, say
from synclab.course.exercises import Exercise
from synclab.course.kit import GPU, GPU_LESS, Kit, prepare, why_no_gpu
from synclab.course.toolchain import find_toolchain
from synclab.errors import NoGpu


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


def prepare_for(exercises: list[Exercise], wanted: Runtime) -> list[Kit]:
    """Says which runtime it chose."""
    tools = find_toolchain()
    with progress_bar() as bar:
        bar.add_task("Compiling the checks", total=None)
        reason = "" if wanted == Runtime.gpu_less else why_no_gpu(tools)
        if reason and wanted == Runtime.gpu:
            raise NoGpu(f"no usable GPU: {reason}.\n--runtime {GPU_LESS} needs none.")
        runtime = GPU_LESS if reason or wanted == Runtime.gpu_less else GPU
        say(f"Runtime: {runtime}" + (f" (no usable GPU: {reason})" if reason else ""))
        return prepare(exercises, runtime, tools)
