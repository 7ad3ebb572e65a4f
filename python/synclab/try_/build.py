"""Builds the user's program, for the GPU-less runtime or with nvcc."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from synclab.errors import BadInput
from synclab.gpuless.compiler import Compiler, has_kernels
from synclab.gpuless.nvcc import in_gcc_style
from synclab.gpuless.removed import with_successors
from synclab.gpuless.runtime import runtime_objects, runtime_sources
from synclab.toolchain.compilers import Command, Rejected, Toolchain, cxx_command

SOURCES = (".cu", ".cpp", ".cc", ".cxx", ".c")
MAX_MIB = 8
COMPILE_S = 300


@dataclass(frozen=True)
class Program:
    files: list[Path]
    flags: list[str]  # Those that g++ and nvcc share.

    def refuse_bad_files(self) -> None:
        for file in self.files:
            if not file.is_file():
                raise BadInput(f"{file} is not a file. A program's arguments come after --.")
            if file.suffix.lower() not in SOURCES:
                raise BadInput(
                    f"{file} is not a source: name files that end in {', '.join(SOURCES)}."
                )
            if file.stat().st_size > MAX_MIB << 20:
                raise BadInput(f"{file} is larger than {MAX_MIB} MiB.")
            if b"\0" in file.read_bytes():
                raise BadInput(f"{file} is not plain text, and may be UTF-16. Save it as UTF-8.")


def run(command: Command) -> None:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env=os.environ | {"LC_ALL": "C"},
            timeout=COMPILE_S,
        )
    except subprocess.TimeoutExpired as error:
        raise Rejected(f"The compiler did not end in {COMPILE_S} s.") from error
    if done.returncode:
        raise Rejected(done.stdout.expandtabs().rstrip())


def runtime_for(tools: Toolchain) -> tuple[Compiler, Command]:
    """The compiler, and the linker's command."""
    sources = runtime_sources()
    objects = runtime_objects(sources, tools, "program")
    compiler = Compiler(sources.folder, tools.headers, tools.nvcc, parallel=True)
    return compiler, [tools.cxx, "-pthread", *objects]


def is_cuda(file: Path) -> bool:
    return file.suffix.lower() == ".cu" or has_kernels([file.read_bytes()])


def build_gpu_less(program: Program, tools: Toolchain, target: Path) -> str:
    """Returns why nvcc has not judged the program's device code, or nothing."""
    compiler, linker = runtime_for(tools)
    cxx, built = [*cxx_command(tools), *program.flags], target.with_suffix(".o")
    unchecked = compiler.compile_all(
        cxx, {file: is_cuda(file) for file in program.files}, built, run
    )
    compiler.link(linker, [built], target, run, program.files)
    return unchecked


def build_for_gpu(program: Program, tools: Toolchain, target: Path) -> None:
    nvcc: Command = [str(tools.nvcc), "-ccbin", tools.cxx, "-arch=native", "-Xcompiler=-pthread"]
    nvcc += [
        "--extended-lambda",
        "-Xcompiler=-g1",
        *program.flags,
        *["-rdc=true"] * (len(program.files) > 1),
    ]
    objects = [target.with_name(f"{number}.o") for number in range(len(program.files))]
    for file, built in zip(program.files, objects, strict=True):
        language = "c" if file.suffix == ".c" and not is_cuda(file) else "cu"
        try:
            run([*nvcc, "-x", language, "-c", file, "-o", built])
        except Rejected as errors:
            raise Rejected(with_successors(in_gcc_style(str(errors)))) from errors
    # It is linked with what it uses of CUDA's libraries.
    libraries = ["-Xlinker=--as-needed", *(f"-l{name}" for name in libraries_beside(tools))]
    run([*nvcc, *objects, *libraries, "-o", target])


def libraries_beside(tools: Toolchain) -> list[str]:
    names = ("cublas", "cufft", "curand", "cusparse", "cusolver")
    return [name for name in names if any(tools.headers.parent.glob(f"lib*/lib{name}.so"))]
