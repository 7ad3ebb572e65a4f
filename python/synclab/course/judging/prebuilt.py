"""Everything of an exercise's program but the answer, compiled once and kept in the user's cache.

Answers never see the cache, which holds hidden checks and may be deleted at any time. They are
built against a temporary copy of the handout's headers and of the compiled harness.
"""

import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from synclab import paths
from synclab.course.definition.exercises import INCLUDE, AnswerLimits, Exercise, harness_files
from synclab.course.definition.handed_out import shown_check_files
from synclab.course.judging.messages import COMMENT_OR_TEXT
from synclab.course.judging.policy import Policy
from synclab.course.judging.symbols import LinkRules, global_symbols, library_names
from synclab.errors import SynclabError
from synclab.gpuless.compiler import Compiler, has_kernels
from synclab.gpuless.refusals import Unsupported
from synclab.gpuless.runtime import runtime_objects, runtime_sources
from synclab.toolchain.cache import (
    Sources,
    as_one_unit,
    build_objects,
    cache_folder,
    copy_to_cache,
    digest,
    make_once,
    write_to_cache,
)
from synclab.toolchain.compilers import Command, Run, Toolchain, cxx_command, nvcc_command
from synclab.toolchain.elf import Elf
from synclab.toolchain.gpu import GPU, GPU_LESS
from synclab.toolchain.parallel import cores, in_parallel
from synclab.toolchain.sandbox import Access
from synclab.toolchain.tool_files import helper_program, tool_files

JOIN_SECTIONS = """SECTIONS {
  .text : { *(.text .text.*) }
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
}"""
# NVTX's header would otherwise call dlopen to look for a profiler, and get the answer flagged.
NO_PROFILER = "-DNVTX_SUPPORT_DYNAMIC_INJECTION_LIBRARY=0"


class WorkingCopy:
    """A temporary folder that any user can read, and that lasts as long as this object."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="synclab-"))
        self.folder.chmod(0o711)
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def add(self, name: str, files: Mapping[str, bytes], mode: int = 0o755) -> Path:
        top = self.folder / name
        top.mkdir()
        for path, content in files.items():
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_bytes(content)
        for entry in (top, *top.rglob("*")):
            entry.chmod(mode)
        return top


@dataclass(frozen=True)
class Checks:
    """One compiled check.cpp. Each makes a program of its own with the answer."""

    object: Path
    parts: tuple[str, ...]  # The CHECK blocks to run in that program.
    secret: bool  # Whether it holds what the student must not learn.


@dataclass(frozen=True)
class PrebuiltExercise:
    exercise: str
    runtime: str
    version: str  # Changes with the checks, the harness and the runtime's source.
    compile: Command  # Less the source and the output.
    link: Command  # Less the objects of the answer and the checks, and the output.
    compiler: Compiler | None = None  # None on a GPU.
    nvcc: Command | None = None  # On a GPU, for a source with kernels.
    kernels: bool = False  # Whether the exercise's headers have any.
    parts: tuple[str, ...] = ()  # The names of its CHECK blocks.
    limits: AnswerLimits = field(default_factory=AnswerLimits)
    order: "PrebuiltExercise | None" = None  # On a GPU, the GPU-less one that checks the order.
    checks: tuple[Checks, ...] = ()  # The secret ones come last.
    rules: LinkRules = field(default_factory=LinkRules)
    objdump: str = "objdump"
    policy: Policy = field(default_factory=Policy)
    tool_files: tuple[Path, ...] = ()
    handout: tuple[Path, ...] = ()  # The folders of headers. The exercise's own comes first.
    copy: WorkingCopy | None = None  # Holds those folders, and the objects.

    def access(self, *more: Path, gpu: bool = False) -> Access:
        """What a command that handles an answer may use, beside the folder that it runs in."""
        private = [*self.policy.private, paths.ROOT, cache_folder(), Path(tempfile.gettempdir())]
        return Access([*self.tool_files, *more], hide=private, gpu=gpu, user=self.policy.user)

    def compile_source(self, source: Path, kernels: bool, target: Path, run: Run) -> str:
        """Returns why nvcc has not judged the source's device code, or nothing."""
        kernels = kernels or self.kernels
        if self.compiler:
            return self.compiler.compile(self.compile, source, target, kernels, run)
        if self.nvcc and kernels:
            run([*self.nvcc, "-x", "cu", "-c", source, "-o", target])
        else:
            run([*self.compile, "-fmax-errors=3", "-x", "c++", source, "-o", target])
        return ""

    def link_answer(self, answer: Path, checks: Command, target: Path, run: Run) -> None:
        if self.compiler:
            self.compiler.link([*self.link, *checks], [answer], target, run)
        else:
            run([*self.link, *checks, answer, "-o", target])

    def including(self, folder: Path) -> "PrebuiltExercise":
        nvcc = self.nvcc and [*self.nvcc, "-I", folder]
        return replace(self, compile=[*self.compile, "-I", folder], nvcc=nvcc)


def has_device_code(sources: Iterable[bytes]) -> bool:
    """A kernel in a comment does not count, since asking nvcc doubles an answer's time."""
    return has_kernels(COMMENT_OR_TEXT.sub(b" ", source) for source in sources)


def files_in(folder: Path, *patterns: str) -> dict[str, bytes]:
    found = (file for pattern in patterns for file in folder.rglob(pattern) if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in found}


def text_with_includes(files: list[Path], folders: tuple[Path, ...]) -> str:
    """The text of the files, and of the headers that they include from these folders."""
    texts = []
    for file in (files := list(filter(Path.is_file, files))):
        texts.append(file.read_text("utf-8-sig", "replace"))
        for name in re.findall(INCLUDE, texts[-1]):
            found = ((folder / name).resolve() for folder in (file.parent, *folders))
            files += [each for each in found if each.is_file() and each not in files]
    return "\n".join(texts)


def harness_objects(
    runtime: str, tools: Toolchain, harness: Sources, model: Sources, built_with: str
) -> Command:
    folder = harness.folder / "harness"
    cxx: Command = [*cxx_command(tools), "-I", folder, "-I", model.folder]
    sources = sorted(folder.glob("*.cpp"))
    if runtime == GPU:
        nvcc: Command = [*nvcc_command(tools), "-I", folder]
        kernels = dict.fromkeys(sorted(folder.glob("gpu/*.cu")), nvcc)
        return build_objects(dict.fromkeys(sources, cxx) | kernels, built_with)
    commands = as_one_unit(sources + sorted(folder.glob("gpuless/*.cpp")), cxx)
    return build_objects(commands, built_with) + runtime_objects(model, tools)


def merged(objects: Command, tools: Toolchain) -> Path:
    """Joins the objects, and their 20,000 sections, which halves the time of each answer's link."""

    def recipe(built: Path, run: Run) -> None:
        (script := built.with_suffix(".ld")).write_text(JOIN_SECTIONS)
        flags: Command = ["-r", "-nostdlib", "-Wl,--force-group-allocation", "-T", script]
        run([tools.cxx, *flags, *objects, "-o", built])
        joined = Elf(built)
        joined.weaken_unique_symbols()
        built.write_bytes(joined.data)

    name = f"harness-{digest(JOIN_SECTIONS, *(Path(each).name for each in objects))}.o"
    make_once(recipe, "the harness", cache_folder() / "objects" / name, threading.Event())
    return cache_folder() / "objects" / name


class Preparation:
    """Builds what all exercises share, and then each exercise's checks."""

    def __init__(self, runtime: str, tools: Toolchain, policy: Policy) -> None:
        harness, model = copy_to_cache(paths.EXERCISES, harness_files()), runtime_sources()
        self.built_with = digest(tools.identity, harness.headers, model.headers)
        built = merged(harness_objects(runtime, tools, harness, model, self.built_with), tools)
        self.symbols, self.libraries = global_symbols([built]), library_names(tools)

        self.copy = copy = WorkingCopy()
        headers = copy.add("harness", files_in(harness.folder / "harness", "*.hpp"))
        self.model = copy.add("gpuless", files_in(model.folder, "[!.]*"))
        self.dialect = text_with_includes([*self.model.glob("dialect/**/*.h*")], (self.model,))
        objects = copy.add("objects", {built.name: built.read_bytes()})
        linker: Command = [tools.cxx, "-pthread"]
        if on_gpu := runtime == GPU:
            linker = [*nvcc_command(tools), "--no-device-link", "-Xcompiler=-pthread"]
        self.shared = PrebuiltExercise(
            "",
            runtime,
            digest(harness.version, model.version),
            [*cxx_command(tools), NO_PROFILER, "-c"],
            [*linker, objects / built.name],
            compiler=None if on_gpu else Compiler(self.model, tools.headers, tools.nvcc),
            nvcc=[*nvcc_command(tools), NO_PROFILER] if on_gpu else None,
            objdump=helper_program(tools, "objdump"),
            policy=policy,
            tool_files=tool_files(tools),
            handout=(headers, self.model),
            copy=copy,
        ).including(headers)

    def compiled(self, name: str, files: dict[str, bytes], stop: threading.Event) -> bytes:
        """Compiles checks with no line numbers, so that a report names only the student's."""
        folder = write_to_cache(files).folder
        target = folder / f"check-{self.shared.runtime}-{self.built_with}.o"
        compiler = self.shared.compiler and replace(self.shared.compiler, nvcc=None)  # For speed.
        bare = replace(
            self.shared, compile=[*self.shared.compile, "-g0"], compiler=compiler
        ).including(folder)
        recipe = partial(bare.compile_source, folder / "check.cpp", has_device_code(files.values()))
        try:
            make_once(recipe, f"{name}/check.cpp", target, stop)
        except Unsupported as error:
            raise SynclabError(str(error)) from error
        return target.read_bytes()

    def exercise(self, exercise: Exercise, stop: threading.Event) -> PrebuiltExercise:
        name, parts, policy = exercise.name, tuple(exercise.check_names()), self.shared.policy
        hidden = policy.hidden_checks.get(name, False)

        def by_name(files: Mapping[Path, bytes]) -> dict[str, bytes]:
            return {str(file.relative_to(exercise.folder)): text for file, text in files.items()}

        whole = by_name({file: file.read_bytes() for file in exercise.checks})
        shown = by_name(shown_check_files(exercise, hidden))
        headers = {path: text for path, text in shown.items() if path != "check.cpp"}
        own = self.copy.add(name, headers)

        programs = [(whole, parts, False)] if "check.cpp" in whole else []  # A handout may lack it.
        if hidden and policy.for_students:
            secret = tuple(part for part in parts if hidden is True or part in hidden)
            public = tuple(part for part in parts if part not in secret)
            programs = [(shown, public, False)] * bool(public) + [(whole, secret, True)]
        checks = []
        for index, (files, blocks, is_secret) in enumerate(programs):
            built = {"checks.o": self.compiled(name, files, stop)}
            folder = self.copy.add(f"{name}-checks-{index}", built, mode=0o700)
            checks.append(Checks(folder / "checks.o", blocks, is_secret))

        folders = (own, *self.shared.handout)
        task = text_with_includes([own / "task.hpp"], folders)
        symbols = global_symbols(each.object for each in checks)
        settings = repr((exercise.limits, hidden, policy.for_students))
        return replace(
            self.shared.including(own),
            exercise=name,
            version=digest(self.shared.version, settings, *whole, *whole.values()),
            kernels=has_device_code(headers.values()),
            parts=parts,
            limits=exercise.limits,
            checks=tuple(checks),
            rules=LinkRules.of(symbols, self.symbols, self.libraries, task, self.dialect),
            handout=folders,
        )


def prepare(
    exercises: list[Exercise], runtime: str, tools: Toolchain, policy: Policy | None = None
) -> list[PrebuiltExercise]:
    """The harness and the GPU-less runtime are this synclab's own, whatever a handout holds."""
    for exercise in exercises:
        exercise.refuse_if_broken()
    preparation = Preparation(runtime, tools, policy or Policy())
    prebuilts = in_parallel(preparation.exercise, exercises, cores())
    if runtime == GPU:
        orders = prepare(exercises, GPU_LESS, tools, policy)
        return [replace(each, order=order) for each, order in zip(prebuilts, orders, strict=True)]
    return prebuilts
