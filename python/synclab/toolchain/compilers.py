"""Finds the compilers and CUDA's headers."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from synclab.errors import BadInput, NoGpu

SYSTEM_INCLUDES = (Path("/usr/local/cuda/include"), Path("/usr/include"))
OLDEST = 12000
NO_HEADERS = (
    "Usable CUDA headers were not found. NVIDIA's packages hold them, and need no GPU:\n"
    "  {python} -m pip install 'nvidia-cuda-runtime==13.*' 'nvidia-cuda-crt==13.*' "
    "'nvidia-cuda-nvcc==13.*' 'nvidia-cuda-cccl==13.*'\n"
    "Or set CUDA_HOME to a CUDA Toolkit's folder."
)


Command = list[str | Path]
Run = Callable[[Command], None]  # It raises Rejected if the command fails.


class Rejected(Exception):
    """The message is what the compiler or the linker printed."""


@dataclass(frozen=True)
class Toolchain:
    cxx: str
    nvcc: str | None
    headers: Path
    identity: str  # Changes when compiled objects no longer fit.


def output_of(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=60)
    except subprocess.TimeoutExpired as error:
        raise BadInput(f"{command[0]} did not answer in {error.timeout:g} s.") from error
    return done.stdout + done.stderr


def toolkits() -> list[Path]:
    names = ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")
    return [Path(os.environ[name]).absolute() for name in names if os.environ.get(name)]


def header_folders(nvcc: str | None) -> Iterator[Path]:
    """nvcc's own come first, because they must match the library that it links."""
    if nvcc:
        plan = output_of(nvcc, "--dryrun", "-c", "kernel.cu")
        yield from map(Path, re.findall(r'INCLUDES="-I([^"]+)"', plan))
    for toolkit in toolkits():
        yield toolkit / "include"
        yield from toolkit.glob("targets/*/include")
    yield from SYSTEM_INCLUDES
    for folder in sys.path:
        yield Path(folder, "nvidia/cu13/include")


def version_of(headers: Path) -> int | None:
    """Returns the headers' version, such as 12080 for CUDA 12.8."""
    api = headers / "cuda_runtime_api.h"
    found = re.search(rb"define +CUDART_VERSION +(\d+)", api.read_bytes() if api.exists() else b"")
    return int(found[1]) if found else None


def find_headers(nvcc: str | None) -> Path:
    too_old = ""
    for folder in header_folders(nvcc):
        # The runtime's package is often installed without crt/, which its headers include.
        if all((folder / name).is_file() for name in ("cuda_runtime.h", "crt/host_defines.h")):
            if (version := version_of(folder) or OLDEST) >= OLDEST:
                return folder.resolve()
            name = f"{version // 1000}.{version % 1000 // 10}"
            too_old = f"{folder} is from CUDA {name}, and the checks need 12 or later.\n"
    raise BadInput(too_old + NO_HEADERS.format(python=sys.executable))


def find_compiler(name: str, folders: list[str]) -> str | None:
    """Passes over ccache's links, since a sandbox has no cache for it."""
    if Path(name).resolve().name == "ccache":
        name = Path(name).name
    found = (shutil.which(name, path=folder) for folder in folders)
    real = (each for each in found if each and Path(each).resolve().name != "ccache")
    return next((str(Path(each).absolute()) for each in real), None)


def find_toolchain() -> Toolchain:
    wanted = os.environ.get("CXX") or "g++"
    folders = os.get_exec_path()
    cxx = find_compiler(wanted, folders)
    if not cxx:
        raise BadInput(f"{wanted} was not found. On Debian and Ubuntu: sudo apt install g++")
    folders += [str(toolkit / "bin") for toolkit in toolkits()]
    folders += [str(Path(folder, "nvidia/cu13/bin")) for folder in sys.path]
    nvcc = find_compiler(os.environ.get("CUDACXX") or "nvcc", folders)
    headers = find_headers(nvcc)
    if nvcc and re.search(r"release (\d|1[01])\.", output_of(nvcc, "--version")):
        nvcc = None  # Its library does not match those headers.
    identity = [output_of(cxx, "--version"), output_of(cxx, "-dumpmachine"), str(nvcc)]
    identity += [str(headers), str(version_of(headers))]
    return Toolchain(cxx, nvcc, headers, "\n".join(identity))


def cxx_command(tools: Toolchain) -> Command:
    cxx: Command = [tools.cxx, "-std=c++17", "-pthread"]
    if tools.headers != Path("/usr/include"):  # Naming it would break libstdc++'s #include_next.
        cxx += ["-isystem", tools.headers]
    return cxx


@cache
def oldest_architecture(nvcc: str) -> int:
    return min(map(int, re.findall(r"compute_(\d+)", output_of(nvcc, "--list-gpu-arch"))))


def nvcc_command(tools: Toolchain) -> Command:
    """It builds for every GPU, since the nodes of a cluster share a cache.

    One that cannot run its major version's code, as a Jetson cannot, compiles the oldest PTX.
    """
    if not tools.nvcc:
        raise NoGpu("no nvcc of CUDA 12 or later was found")
    oldest = f"compute_{oldest_architecture(tools.nvcc)}"
    nvcc: Command = [tools.nvcc, "-ccbin", tools.cxx, "-std=c++17", "-arch=all-major"]
    nvcc += ["--extended-lambda", "-gencode", f"arch={oldest},code={oldest}"]
    if (tools.headers.parent / "lib/libcudart_static.a").exists():  # PyPI's looks only in lib64.
        nvcc += [f"-L{tools.headers.parent / 'lib'}"]
    return nvcc
