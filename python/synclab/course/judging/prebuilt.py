"""Everything of an exercise's program but the answer, compiled once and kept in the user's cache.

Answers are compiled against the cache's copy of the headers, so no solution is on their path.
"""

import threading
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from synclab import paths
from synclab.course.definition.exercises import Exercise, harness_files
from synclab.errors import SynclabError
from synclab.gpuless.compiler import Compiler, has_kernels
from synclab.gpuless.refusals import Unsupported
from synclab.gpuless.runtime import runtime_objects, runtime_sources
from synclab.toolchain.cache import build_objects, copy_to_cache, digest, make_once
from synclab.toolchain.compilers import Command, Run, Toolchain, cxx_command, nvcc_command
from synclab.toolchain.gpu import GPU, GPU_LESS
from synclab.toolchain.parallel import cores, in_parallel


@dataclass(frozen=True)
class PrebuiltExercise:
    exercise: str
    runtime: str
    version: str  # Changes with the checks, the harness and the runtime's source.
    compile: Command  # Less the source and the output.
    link: Command  # Less the answer's object and the output.
    compiler: Compiler | None = None  # None on a GPU.
    nvcc: Command | None = None  # On a GPU, for a source with kernels.
    kernels: bool = False  # Whether the exercise's headers have any.
    parts: tuple[str, ...] = ()  # The names of its CHECK blocks.
    order: "PrebuiltExercise | None" = None  # On a GPU, the GPU-less one that checks the order.

    def compile_source(self, source: Path, kernels: bool, target: Path, run: Run) -> None:
        kernels = kernels or self.kernels
        if self.compiler:
            self.compiler.compile(self.compile, source, target, kernels, run)
        elif self.nvcc and kernels:
            run([*self.nvcc, "-x", "cu", "-c", source, "-o", target])
        else:
            run([*self.compile, "-fmax-errors=3", "-x", "c++", source, "-o", target])

    def link_answer(self, answer: Path, target: Path, run: Run) -> None:
        if self.compiler:
            self.compiler.link(self.link, [answer], target, run)
        else:
            run([*self.link, answer, "-o", target])


def build_checks(prebuilt: PrebuiltExercise, stop: threading.Event) -> None:
    """With no line numbers, so that a report names the student's lines and no others."""
    target = Path(prebuilt.link[-1])
    source = target.with_name("check.cpp")
    bare = replace(prebuilt, compile=[*prebuilt.compile, "-g0"])
    if source.exists():  # A handout may be without it.
        recipe = partial(bare.compile_source, source, has_kernels([source.read_bytes()]))
        try:
            make_once(recipe, f"{prebuilt.exercise}/check.cpp", target, stop)
        except Unsupported as error:
            raise SynclabError(str(error)) from error


def prepare(exercises: list[Exercise], runtime: str, tools: Toolchain) -> list[PrebuiltExercise]:
    """The harness and the GPU-less runtime are this synclab's own, whatever a handout holds."""
    for exercise in exercises:
        exercise.refuse_if_broken()
    harness, model = copy_to_cache(paths.EXERCISES, harness_files()), runtime_sources()
    built_with = digest(tools.identity, harness.headers, model.headers)
    folder = harness.folder / "harness"
    cxx: Command = [*cxx_command(tools), "-I", folder]

    commands = dict.fromkeys(sorted(folder.glob("*.cpp")), cxx)
    if runtime == GPU:
        nvcc: Command = [*nvcc_command(tools), "-I", folder]
        commands |= dict.fromkeys(sorted(folder.glob("gpu/*.cu")), nvcc)
        linker: Command = [*nvcc_command(tools), "--no-device-link", "-Xcompiler=-pthread"]
        linker += build_objects(commands, built_with)
    else:
        on_model: Command = [*cxx, "-I", model.folder]
        commands |= dict.fromkeys(sorted(folder.glob("gpuless/*.cpp")), on_model)
        linker = [tools.cxx, "-pthread", *build_objects(commands, built_with)]
        linker += runtime_objects(model, tools)

    prebuilts = []
    for exercise in exercises:
        checks = copy_to_cache(exercise.folder, exercise.checks)
        headers = [file for file in exercise.checks if file.name != "check.cpp"]
        prebuilt = PrebuiltExercise(
            exercise.name,
            runtime,
            digest(harness.version, model.version, checks.version),
            [*cxx, "-I", checks.folder, "-c"],
            [*linker, checks.folder / f"check-{runtime}-{built_with}.o"],
            compiler=None if runtime == GPU else Compiler(model.folder, tools.headers),
            nvcc=[*nvcc, "-I", checks.folder] if runtime == GPU else None,
            kernels=has_kernels(file.read_bytes() for file in headers),
            parts=tuple(exercise.check_names()),
        )
        prebuilts.append(prebuilt)
    in_parallel(build_checks, prebuilts, cores())
    if runtime == GPU:
        orders = prepare(exercises, GPU_LESS, tools)
        return [replace(each, order=order) for each, order in zip(prebuilts, orders, strict=True)]
    return prebuilts
