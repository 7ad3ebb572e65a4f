"""Finds the files that a toolchain reads, wherever it is installed, for a sandbox to allow."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from synclab.toolchain.compilers import Toolchain, output_of

BINUTILS = ("as", "ld", "objcopy", "objdump", "addr2line")
# Of a prefix such as /usr/local or conda's, only these are allowed. People keep other things there.
PARTS = ("bin", "include", "lib", "lib64", "libexec", "nvvm", "targets", "compat", "*-linux-gnu")
# All else in the environment stays outside, since it may hold tokens and passwords.
VARIABLES = (
    *("PATH", "LD_LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH"),
    *("GCC_EXEC_PREFIX", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"),
)


def tool_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in VARIABLES if name in os.environ}


@cache
def helper_program(tools: Toolchain, name: str) -> str:
    """The one that this compiler goes with, such as its assembler."""
    return output_of(tools.cxx, f"-print-prog-name={name}").strip()


def prefix_parts(program: Path) -> Iterator[Path]:
    for place in (program, program.resolve()):
        yield place
        if place.parent.name == "bin":
            yield from (folder for part in PARTS for folder in place.parents[1].glob(part))


def searched_folders(plan: str) -> Iterator[str]:
    """Those in which the compiler and the loader look for headers, programs and libraries."""
    yield from re.findall(r"(?m)^ (/.*)$", plan.partition("search starts here")[2])
    lists = re.findall(r"(?m)^(?:COMPILER|LIBRARY)_PATH=(.*)", plan)
    yield from ":".join([*lists, os.environ.get("LD_LIBRARY_PATH", "")]).split(":")


@cache
def tool_files(tools: Toolchain) -> tuple[Path, ...]:
    """It never gives the home folder whole, even if a search path names that."""
    plan = output_of(tools.cxx, "-v", "-E", "-x", "c++", os.devnull)
    names = [tools.cxx, *re.findall(r"(?m)^COLLECT_GCC=(.*)", plan), *BINUTILS, "prlimit", "sh"]
    names += [helper_program(tools, name) for name in ("cc1plus", *BINUTILS)]
    if tools.nvcc:  # It may be a script that starts the real one.
        steps = output_of(tools.nvcc, "--dryrun", "-c", "kernel.cu")
        names += [tools.nvcc, *(f"{here}/nvcc" for here in re.findall(r"_HERE_=(.*)", steps))]
    programs = sorted(set(filter(None, map(shutil.which, names))))
    found = [part for program in programs for part in prefix_parts(Path(program).absolute())]
    found += [tools.headers, Path("/etc/nvcc.profile"), *map(Path, searched_folders(plan))]
    libraries = re.findall(r"=> (/.*) \(0x", output_of("ldd", *programs))
    if ldconfig := shutil.which("ldconfig", path="/sbin:/usr/sbin"):
        libraries += re.findall(r"libcuda\.so\.1 .*=> (.*)", output_of(ldconfig, "-p"))
    found += [Path(library).parent for library in libraries]
    home = Path.home().resolve()
    usable = (path for path in set(found) if path.is_absolute() and path.exists())
    return tuple(sorted(path for path in usable if not home.is_relative_to(path.resolve())))
