"""Everything of an exercise's program but the answer, compiled once and kept in the user's cache.

Answers are compiled against the cache's copy of the headers, so no solution is on their path.
"""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from synclab.course.exercises import Exercise, handout_path, shared_files
from synclab.course.limits import Limits, run_limited, scratch_folder
from synclab.course.parallel import cores, in_parallel
from synclab.course.toolchain import Toolchain
from synclab.errors import NoGpu, SynclabError
from synclab.files import whole
from synclab.gpuless.compiler import Compiler, Rejected, Run, has_kernels, optimization_of
from synclab.gpuless.refusals import Unsupported

GPU, GPU_LESS = "gpu", "gpu-less"
TEMPLATES = Path(__file__).parent / "templates"
OWN_CODE = Limits(seconds=600, memory_mib=4096, disk_mib=1024, files=5000)

Command = list[str | Path]
Recipe = Callable[[Path, Run], None]  # Builds the target that it is given.


def digest(*parts: bytes | str) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(os.fsencode(part)).digest())
    return whole.hexdigest()[:20]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "synclab"


def publish(source: Path, target: Path) -> None:
    """Other graders share the cache, and must never see half a file."""
    with whole(target) as draft:
        shutil.copy(source, draft)


def make_once(recipe: Recipe, what: str, target: Path, stop: threading.Event) -> None:
    if target.exists():
        return
    with scratch_folder() as scratch:

        def run(command: Command) -> None:
            ended = run_limited(command, scratch, OWN_CODE, stop)
            if not ended.well:
                why = OWN_CODE.breach(ended.limit) if ended.limit else "failed"
                raise Rejected(f"{why} on {what}:\n{ended.output}")

        try:
            recipe(scratch / "built", run)
        except Rejected as error:
            text = str(error).replace(str(target.parent), str(Path(what).parent))  # Not the copy.
            raise SynclabError(f"the compiler {text}") from error
        except Unsupported as error:
            raise SynclabError(str(error)) from error
        publish(scratch / "built", target)


def build_once(command: Command, target: Path, stop: threading.Event) -> None:
    make_once(lambda built, run: run([*command, "-o", built]), Path(command[-1]).name, target, stop)


def build_objects(commands: dict[Path, Command]) -> Command:
    """Compiles each source with its command, and returns the objects."""

    def build(source: Path, stop: threading.Event) -> None:
        build_once([*commands[source], "-c", source], source.with_suffix(".o"), stop)

    in_parallel(build, commands, cores())
    return [source.with_suffix(".o") for source in commands]


def cxx_command(tools: Toolchain) -> Command:
    cxx: Command = [tools.cxx, "-std=c++17", "-pthread"]
    if tools.headers != Path("/usr/include"):  # Naming it would break libstdc++'s #include_next.
        cxx += ["-isystem", tools.headers]
    return cxx


def runtime_commands(shared: Path, side: str, cxx: Command) -> dict[Path, Command]:
    """The GPU-less runtime has a side for exercises, `harness`, and one for a `program`."""
    folders = (shared / "runtime" / folder for folder in ("", "order", side))
    sources = (source for folder in folders for source in sorted(folder.glob("*.cpp")))
    return {source: [*cxx, *optimization_of(source)] for source in sources}


def nvcc_command(tools: Toolchain) -> Command:
    if not tools.nvcc:
        raise NoGpu("no nvcc of CUDA 12 or later was found")
    return [tools.nvcc, "-ccbin", tools.cxx, "-std=c++17", "-arch=all-major"]


def why_no_gpu(tools: Toolchain) -> str:
    """Empty if a kernel runs."""
    source = TEMPLATES / "probe.cu"
    probe = cache_folder() / f"probe-{digest(tools.identity, source.read_bytes())}"
    try:
        build_once([*nvcc_command(tools), source], probe, threading.Event())
    except SynclabError as error:
        return str(error)
    with scratch_folder() as scratch:
        ended = run_limited([probe], scratch, Limits(60, memory_mib=4096), threading.Event())
    return "" if ended.well else ended.output or "a trial kernel did not finish"


@dataclass(frozen=True)
class Kit:
    exercise: str
    runtime: str
    version: str  # Changes with the checks, the harness and the runtime's source.
    compile: Command  # Less the source and the output.
    link: Command  # Less the answer's object and the output.
    compiler: Compiler | None = None  # None on a GPU, and for a runtime that checks no order.
    nvcc: Command | None = None  # On a GPU, for a source with kernels.
    kernels: bool = False  # Whether the exercise's headers have any.
    parts: tuple[str, ...] = ()  # The names of its CHECK blocks.
    order: "Kit | None" = None  # On a GPU, the GPU-less kit that checks the order.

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


def copy_to_cache(root: Path, files: list[Path], salt: str) -> tuple[Path, str]:
    """The copy's folder, and a digest of the files alone."""
    names = [handout_path(root, file) for file in files]
    version = digest(*map(str, names), *(file.read_bytes() for file in files))
    folder = cache_folder() / digest(version, salt)
    for name, file in zip(names, files, strict=True):
        if not (folder / name).exists():
            publish(file, folder / name)
    return folder, version


def build_checks(kit: Kit, stop: threading.Event) -> None:
    """With no line numbers, so that a report names the student's lines and no others."""
    target = Path(kit.link[-1])
    source = target.with_name("check.cpp")
    bare = replace(kit, compile=[*kit.compile, "-g0"])
    if source.exists():  # A handout may be without it.
        recipe = partial(bare.compile_source, source, has_kernels([source.read_bytes()]))
        make_once(recipe, f"{kit.exercise}/check.cpp", target, stop)


def prepare(exercises: list[Exercise], runtime: str, tools: Toolchain) -> list[Kit]:
    for exercise in exercises:
        exercise.refuse_if_broken()
    root = exercises[0].root
    shared, version = copy_to_cache(root, shared_files(root), tools.identity)
    include: Command = ["-I", shared / "harness"]
    cxx = [*cxx_command(tools), *include]
    checks_order = (shared / "runtime/compile.flags").exists()  # A handout of cacd80b's does not.

    commands = dict.fromkeys(sorted(shared.glob("harness/*.cpp")), cxx)
    linker: Command = [tools.cxx, "-pthread"]
    if runtime == GPU:
        nvcc = [*nvcc_command(tools), *include]
        commands |= dict.fromkeys(sorted(shared.glob("harness/gpu/*.cu")), nvcc)
        linker = [*nvcc_command(tools), "--no-device-link", "-Xcompiler=-pthread"]
    else:
        commands |= runtime_commands(shared, "harness", cxx)
    linker += build_objects(commands)

    kits = []
    for exercise in exercises:
        folder, checks = copy_to_cache(exercise.folder, exercise.checks, shared.name)
        headers = [file for file in exercise.checks if file.name != "check.cpp"]
        kit = Kit(
            exercise.name,
            runtime,
            digest(version, checks),
            [*cxx, "-I", folder, "-c"],
            [*linker, folder / f"check-{runtime}.o"],
            kernels=has_kernels(file.read_bytes() for file in headers),
            parts=tuple(exercise.check_names()),
        )
        if runtime == GPU:
            kit = replace(kit, nvcc=[*nvcc, "-I", folder])
        elif checks_order:
            kit = replace(kit, compiler=Compiler(shared / "runtime", tools.headers))
        kits.append(kit)
    in_parallel(build_checks, kits, cores())
    if runtime == GPU and checks_order:
        orders = prepare(exercises, GPU_LESS, tools)
        return [replace(kit, order=order) for kit, order in zip(kits, orders, strict=True)]
    return kits
