"""Everything of an exercise's program but the answer, compiled once and kept in the user's cache.

Answers are compiled against the cache's copy of the headers, so no solution is on their path.
"""

import hashlib
import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from synclab.course.exercises import Exercise, handout_path, shared_files
from synclab.course.limits import Limits, run_limited, scratch_folder
from synclab.course.parallel import cores, in_parallel
from synclab.course.toolchain import Toolchain
from synclab.errors import NoGpu, SynclabError
from synclab.files import whole

GPU, GPU_LESS = "gpu", "gpu-less"
TEMPLATES = Path(__file__).parent / "templates"
OWN_CODE = Limits(seconds=600, memory_mib=4096, disk_mib=1024, files=5000)

Command = list[str | Path]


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


def build_once(command: Command, target: Path, stop: threading.Event) -> None:
    if target.exists():
        return
    with scratch_folder() as scratch:
        ended = run_limited([*command, "-o", "built"], scratch, OWN_CODE, stop)
        if not ended.well:
            why = OWN_CODE.breach(ended.limit) if ended.limit else "failed"
            name = Path(command[0]).name
            raise SynclabError(f"{name} {why} on {Path(command[-1]).name}:\n{ended.output}")
        publish(scratch / "built", target)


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


def copy_to_cache(root: Path, files: list[Path], salt: str) -> tuple[Path, str]:
    """The copy's folder, and a digest of the files alone."""
    names = [handout_path(root, file) for file in files]
    version = digest(*map(str, names), *(file.read_bytes() for file in files))
    folder = cache_folder() / digest(version, salt)
    for name, file in zip(names, files, strict=True):
        if not (folder / name).exists():
            publish(file, folder / name)
    return folder, version


def prepare(exercises: list[Exercise], runtime: str, tools: Toolchain) -> list[Kit]:
    root = exercises[0].folder.parent
    shared, version = copy_to_cache(root, shared_files(root), tools.identity)
    include: Command = ["-I", shared / "harness"]
    cxx: Command = [tools.cxx, "-std=c++17", "-pthread", *include]
    if tools.headers != Path("/usr/include"):  # Naming it would break libstdc++'s #include_next.
        cxx += ["-isystem", tools.headers]

    own = "harness/gpu/*.cu" if runtime == GPU else "runtime/*.cpp"
    builds: dict[Path, Command] = {}
    for source in sorted([*shared.glob("harness/*.cpp"), *shared.glob(own)]):
        compiler = [*nvcc_command(tools), *include] if source.suffix == ".cu" else cxx
        builds[source.with_suffix(".o")] = [*compiler, "-c", source]
    linker: Command = [tools.cxx, "-pthread"]
    if runtime == GPU:
        linker = [*nvcc_command(tools), "--no-device-link", "-Xcompiler=-pthread"]
    linker += builds

    kits = []
    for exercise in exercises:
        folder, checks = copy_to_cache(exercise.folder, exercise.checks, shared.name)
        compiler = [*cxx, "-I", folder, "-c"]
        builds[folder / "check.o"] = [*compiler, folder / "check.cpp"]
        link = [*linker, folder / "check.o"]
        kits.append(Kit(exercise.name, runtime, digest(version, checks), compiler, link))
    in_parallel(lambda target, stop: build_once(builds[target], target, stop), builds, cores())
    return kits
