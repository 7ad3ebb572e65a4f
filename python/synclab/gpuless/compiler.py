"""Compiles and links a user's sources for the GPU-less runtime, with every access instrumented.

As nvcc does, it preprocesses a source twice, for the host and with __CUDA_ARCH__ for the device.
Most sources come out the same, and one object serves both. Otherwise, or if there are __device__
variables, the program gets a second, private copy of its code and globals, in which kernels run.
nvcc itself says whether the source is valid.
"""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from synclab.gpuless import refusals
from synclab.gpuless.nvcc import ARCHITECTURE, NOT_FOUND, CannotJudge, Nvcc, nvcc_for_checking
from synclab.gpuless.removed import with_successors
from synclab.gpuless.rewrite import MANAGED, Rewriter
from synclab.gpuless.tokens import Token, Tokens
from synclab.toolchain.compilers import Command, Rejected, Run

TWO_COPIES = ["-fno-gnu-unique", "-fdata-sections"]  # So that objcopy can hide or share a symbol.
# What objcopy does to the device's copy. See definitions.hpp for the section.
PRIVATE = ["--wildcard", f"--keep-global-symbol={MANAGED}*", "--remove-section=.init_array*"]
PRIVATE += ["--remove-section=.fini_array*", "--rename-section=gpuless_host=gpuless_device"]


def has_kernels(sources: Iterable[bytes]) -> bool:
    return any(re.search(rb"__(global|device|constant|managed|host)__|<<<", s) for s in sources)


@dataclass(frozen=True)
class Built:
    host: Path
    device: Path | None = None  # It may be the host's. None if the source is not CUDA.
    needs_copy: bool = False
    unchecked: str = ""  # Why nvcc has not judged its device code.


@dataclass(frozen=True)
class Compiler:
    runtime: Path  # The folder of the GPU-less runtime's source.
    headers: Path  # CUDA's.
    nvcc: str | None = None
    parallel: bool = False  # Whether nvcc may run beside g++.

    def compile(self, cxx: Command, source: Path, target: Path, kernels: bool, run: Run) -> str:
        """Without `kernels` it is plain C++, and compiles faster."""
        return self.compile_all(cxx, {source: kernels}, target, run)

    def compile_all(self, cxx: Command, sources: dict[Path, bool], target: Path, run: Run) -> str:
        """Makes one object. Returns why nvcc has not judged the device code, or nothing."""
        stem = target.absolute().with_name(f"{target.stem}-part")
        try:
            parts = [
                Source(self, cxx, source, Path(f"{stem}{number}"), kernels, run).build()
                for number, (source, kernels) in enumerate(sources.items())
            ]
            objects = [part.host for part in parts]
            if any(part.needs_copy for part in parts):
                copy, devices = Path(f"{stem}.o"), filter(None, (part.device for part in parts))
                run(["ld", "-r", "--force-group-allocation", *devices, "-o", copy])
                run(["objcopy", *PRIVATE, copy])
                objects.append(copy)
            if len(objects) > 1:
                run(["ld", "-r", *objects, "-o", target])
            else:
                objects[0].replace(target)
        finally:
            for file in stem.parent.glob(f"{stem.name}*"):
                file.unlink()
        return next(filter(None, (part.unchecked for part in parts)), "")

    def link(
        self,
        linker: Command,
        objects: Command,
        target: Path,
        run: Run,
        sources: Iterable[Path] = (),
    ) -> None:
        """The user's objects come first, so that their copies of templates are the ones kept."""
        flags = [f"-Wl,{flag}" for flag in (self.runtime / "link.flags").read_text().split()]
        try:
            run([linker[0], *objects, *linker[1:], *flags, "-lm", "-o", target])
        except Rejected as errors:
            refusals.refuse_undefined(str(errors), sources)
            raise


@dataclass(frozen=True)
class Source:
    """The steps from one source to its objects."""

    compiler: Compiler
    cxx: Command
    file: Path
    stem: Path  # Of the files that it makes.
    kernels: bool
    run: Run

    @property
    def in_c(self) -> bool:
        return self.file.suffix == ".c" and not self.kernels

    def gxx(self) -> Command:
        """The dialect is C++17, and nvcc sees to it that the source keeps to an older standard."""
        runtime = self.compiler.runtime
        dropped = "--expt-.*|-std=" + (".*" if self.in_c else r"c\+\+(03|11|14)")
        own = [word for word in self.cxx[1:] if not re.fullmatch(dropped, str(word))]
        flags: Command = [f"@{runtime}/compile.flags", "-isystem", runtime / "dialect"]
        # A report passes over the lines in /usr/include, to name the user's.
        for folder in (runtime, self.compiler.headers):
            flags.append(f"-fdebug-prefix-map={folder}/=/usr/include/")
        return [self.cxx[0], *flags, *own]

    def preprocess(self, *flags: str) -> str:
        prelude = "dialect.hpp" if self.kernels else "launch.hpp"
        language = ["-x", "c"] if self.in_c else ["-include", prelude, "-x", "c++"]
        expand = [*self.gxx(), "-E", "-dI", "-ftrack-macro-expansion=0", *flags, *language]
        expanded = self.stem.with_suffix(".ii")
        expanded.touch()
        try:
            # With -o, a failure would delete the text that shows which #include it came from.
            self.run(["sh", "-c", 'exec "$@" > "$0"', expanded, *expand, self.file])
        except Rejected as errors:
            refusals.refuse_as_asked(str(errors))
            refusals.refuse_includes(Tokens(expanded.read_text("utf-8", "replace")).directives)
            refusals.refuse_missing_header(str(errors))
            raise
        return expanded.read_text("utf-8", "surrogateescape")

    def translate(self, rewriter: Rewriter, suffix: str, only_device: bool = False) -> Path:
        rewritten, target = self.stem.with_suffix(".ii"), self.stem.with_suffix(suffix)
        rewritten.write_text(rewriter.rewritten(), "utf-8", "surrogateescape")
        flags = ["-x", "cpp-output"] if self.in_c else []
        if self.kernels:
            flags += [*TWO_COPIES, "-fsanitize=float-cast-overflow"]
            # g++ instruments an argument's copy only if it is not elided. A class with a destructor
            # may rely on elision.
            if only_device or not has_destructor(rewriter.tokens):
                flags.append("-fno-elide-constructors")
        self.run([*self.gxx(), "-fmax-errors=3", *flags, "-c", rewritten, "-o", target])
        return target

    def rewrite(self) -> tuple[Rewriter, Rewriter]:
        """The host's text and the device's, which may be one."""
        name, text = f"{self.stem.name} {self.file}", self.preprocess()
        on_device = self.preprocess(f"-DGPULESS_ARCH={ARCHITECTURE}0") if self.kernels else text
        device = Rewriter(on_device, name, in_c=self.in_c)
        return device if text == on_device else Rewriter(text, name, host_only=True), device

    def build(self) -> Built:
        try:
            host, device = self.rewrite()
        except Rejected as errors:
            raise self.explained(str(errors), []) from errors
        if host.has_launches and not self.kernels:  # They are in a header.
            return replace(self, kernels=True).build()
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(self.ask_nvcc, device.tokens.directives)
            if not self.compiler.parallel:
                asked.result()
            try:
                for_host = for_device = self.translate(host, ".host.o")
                if device is not host:
                    for_device = self.translate(device, ".device.o", only_device=True)
            except Rejected as errors:
                asked.result()  # If nvcc refuses it too, its reasons are the ones to give.
                raise self.explained(str(errors), device.tokens.directives) from errors
        unchecked = asked.result() * device.has_device_code
        needs_copy = device is not host or device.has_stand_ins
        return Built(for_host, for_device if self.kernels else None, needs_copy, unchecked)

    def ask_nvcc(self, directives: list[Token], wholly: bool = False) -> str:
        """Raises Rejected if nvcc refuses the source. Returns why it could not be asked."""
        if not self.kernels or not self.compiler.nvcc:
            return NOT_FOUND
        command = nvcc_for_checking(self.compiler.nvcc, self.cxx)
        nvcc = Nvcc(command, self.file, self.stem.with_suffix(".nvcc"), self.run)
        try:
            nvcc.check(directives, wholly)
        except CannotJudge as why:
            return str(why)
        except Rejected as errors:
            raise Rejected(with_successors(str(errors))) from errors
        return ""

    def explained(self, errors: str, directives: list[Token]) -> Exception:
        """What g++ refuses and nvcc accepts is a limit of ours, and no mistake of the user's."""
        refusals.refuse_undeclared(errors, self.compiler.headers)
        if errors and not self.ask_nvcc(directives, wholly=True):
            refusals.refuse_first_error(errors)
        return Rejected(with_successors(errors))


def has_destructor(tokens: Tokens) -> bool:
    return any(
        tokens.spell(at, "~") and tokens.spell(at + 2, "(") and tokens[at + 3].text in (")", "void")
        for at in range(len(tokens.all))
    )
