"""The arguments that several commands share, and what they choose."""

from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from synclab.console import progress_bar, say
from synclab.course.definition.exercises import Exercise
from synclab.course.judging.policy import Policy
from synclab.course.judging.prebuilt import PrebuiltExercise, prepare
from synclab.errors import NoGpu
from synclab.toolchain.compilers import Toolchain, find_toolchain
from synclab.toolchain.gpu import GPU, GPU_LESS, lost_in, why_no_gpu
from synclab.toolchain.sandbox import BUBBLEWRAP, CHOICE, LANDLOCK, NO_SANDBOX, NONE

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


def choose_runtime(
    wanted: Runtime, policy: Policy, tools: Toolchain, own_code: bool
) -> tuple[str, Policy]:
    """Says which it chose. Only the user's `own_code` leaves a sandbox in which CUDA fails."""
    reason = "" if wanted == Runtime.gpu_less else why_no_gpu(tools)
    if wanted != Runtime.gpu_less and not reason and (lost := lost_in(policy.sandbox, tools)):
        reason = f"CUDA works here, but not in the sandbox, {policy.sandbox.describe()}: {lost}"
        if own_code:
            say(f"Runtime: {GPU}, with no sandbox ({reason})")
            return GPU, replace(policy, sandbox=NO_SANDBOX)
        other = LANDLOCK if policy.sandbox.name == BUBBLEWRAP else BUBBLEWRAP
        reason += f".\nTry the other with {CHOICE}={other}. Or do without, by " + (
            "--no-sandbox, in a container or virtual machine that holds nothing else"
            if policy.for_students
            else f"{CHOICE}={NONE}, if you trust the answers"
        )
    if reason and wanted == Runtime.gpu:
        raise NoGpu(f"no usable GPU: {reason}.\n--runtime {GPU_LESS} needs none.")
    runtime = GPU_LESS if reason or wanted == Runtime.gpu_less else GPU
    say(f"Runtime: {runtime}" + (f" (no usable GPU: {reason})" if reason else ""))
    return runtime, policy


def prepare_for(
    exercises: list[Exercise], wanted: Runtime, policy: Policy, own_code: bool = False
) -> list[PrebuiltExercise]:
    """Chooses the runtime, and compiles all but the answers."""
    tools = find_toolchain()
    runtime, policy = choose_runtime(wanted, policy, tools, own_code)
    with progress_bar() as bar:
        bar.add_task("Compiling the checks", total=None)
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
