"""Builds the user's program, for the GPU-less runtime or with nvcc."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from synclab.errors import BadInput
from synclab.gpuless.compiler import Compiler, has_kernels
from synclab.gpuless.runtime import runtime_objects, runtime_sources
from synclab.toolchain.compilers import Command, Rejected, Toolchain, cxx_command

SOURCES = (".cu", ".cpp", ".cc", ".cxx")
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
    return Compiler(sources.folder, tools.headers), [tools.cxx, "-pthread", *objects]


def build_gpu_less(program: Program, tools: Toolchain, target: Path) -> None:
    compiler, linker = runtime_for(tools)
    cxx = [*cxx_command(tools), *program.flags]
    objects: Command = []
    for number, file in enumerate(program.files):
        built = target.with_name(f"{number}.o")
        kernels = file.suffix.lower() == ".cu" or has_kernels([file.read_bytes()])
        compiler.compile(cxx, file, built, kernels, run)
        objects.append(built)
    compiler.link(linker, objects, target, run, program.files)


def build_for_gpu(program: Program, tools: Toolchain, target: Path) -> None:
    nvcc: Command = [str(tools.nvcc), "-ccbin", tools.cxx, "-arch=native", "-Xcompiler=-pthread"]
    linked = ["-rdc=true"] if len(program.files) > 1 else []
    # It is linked with what it uses of CUDA's libraries.
    libraries = ["-Xlinker=--as-needed", *(f"-l{name}" for name in libraries_beside(tools))]
    nvcc += ["--extended-lambda", *linked, *program.flags]
    run([*nvcc, "-x", "cu", *program.files, *libraries, "-o", target])


def libraries_beside(tools: Toolchain) -> list[str]:
    names = ("cublas", "cufft", "curand", "cusparse", "cusolver")
    return [name for name in names if any(tools.headers.parent.glob(f"lib*/lib{name}.so"))]
