"""Builds each C++ program once, when it is first needed.

The cache holds object files. They are small, and are linked with the libraries of the machine that
runs them.
"""

import hashlib
import os
import shutil
import tempfile
import threading
from pathlib import Path

from races.catalog import Program
from races.processes import CannotRun, Command, Runner

BUILD_S = 300


def cuda_tool(name: str) -> str:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    return shutil.which(name) or str(toolkit / "bin" / name)


class Builder:
    def __init__(self, runner: Runner, cache: Path, scratch: Path, arch: str) -> None:
        self.runner, self.cache, self.scratch, self.arch = runner, cache, scratch, arch
        self.locks: dict[Program, threading.Lock] = {}
        cache.mkdir(parents=True, exist_ok=True)

    def compiled(self, program: Program) -> Path:
        sources = [program.path, *sorted(program.path.parent.glob("*.cuh"))]
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
        target = self.cache / f"{program.path.stem}-{program.form}-{digest[:12]}.o"
        if not target.exists():
            flags = ["--extended-lambda", *["-DFIXED"] * (program.form == "fixed")]
            self.nvcc([*flags, "-c", program.path], target)
        return target

    def executable(self, program: Program) -> Path:
        with self.locks.setdefault(program, threading.Lock()):
            compiled = self.compiled(program)
            target = self.scratch / compiled.stem
            if not target.exists():
                libraries = ["-lcublas"] * ("cublas_v2.h" in program.path.read_text())
                found_at = Path(cuda_tool("nvcc")).resolve().parents[1] / "lib64"
                self.nvcc([compiled, *libraries, f"-Xlinker=-rpath={found_at}"], target)
            return target

    def nvcc(self, arguments: Command, target: Path) -> None:
        partial = target.with_name(f"partial-{target.name}")
        command = [cuda_tool("nvcc"), "-g", f"-arch={self.arch}", "-Xcompiler=-pthread"]
        with tempfile.TemporaryDirectory() as folder:
            ended = self.runner.run([*command, *arguments, "-o", partial], Path(folder), BUILD_S)
        if ended.status != 0:
            raise CannotRun(f"nvcc failed: {ended.stderr[-500:]}")
        partial.rename(target)
