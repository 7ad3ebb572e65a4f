"""Builds tools/races in the cache, against the Sanitizer library that it will run with.

That library's structures change between versions, so a wheel cannot bring ours built.
"""

import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from synclab import paths
from synclab.console import say
from synclab.errors import BadInput, NoGpu, SynclabError
from synclab.toolchain.cache import (
    as_one_unit,
    build_objects,
    build_once,
    cache_folder,
    copy_to_cache,
    digest,
)
from synclab.toolchain.compilers import Command, find_toolchain, output_of, toolkits, version_of

LIBRARY, GUARD = "libsynclab_races.so", "libsynclab_guard.so"
SANITIZER = "libsanitizer-public.so"
OLDEST_CUDA = 13000
INSTALL = f"{sys.executable} -m pip install 'synclab[races]'"
# In a process of its own, so that this one starts none of the driver's threads.
ASK_DRIVER = """
import ctypes
cuda, number, name = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.create_string_buffer(256)
def ask(call, *arguments):
    if error := call(ctypes.byref(number), *arguments):
        raise SystemExit(f"{call.__name__} gave error {error}")
    return number.value
if error := cuda.cuInit(0):
    raise SystemExit(f"the driver did not start (error {error})")
for device in range(ask(cuda.cuDeviceGetCount)):
    cuda.cuDeviceGetName(name, len(name), device)
    major, minor = (ask(cuda.cuDeviceGetAttribute, which, device) for which in (75, 76))
    print(ask(cuda.cuDriverGetVersion), f"{major}{minor}", name.value.decode())
"""


@dataclass(frozen=True)
class Gpu:
    cuda: int  # What its driver supports, such as 13000.
    architecture: str
    name: str


@dataclass(frozen=True)
class Sanitizer:
    library: Path
    headers: Path

    @property
    def sees_more(self) -> bool:
        """Whether it reports tensor loads, and which accesses are volatile."""
        return self.has(b"_TMA_LOAD") and self.has(b"_SCOPE_SYS")

    def has(self, name: bytes) -> bool:
        patching = self.headers / "sanitizer_patching.h"
        return patching.is_file() and name in patching.read_bytes()


@dataclass(frozen=True)
class Built:
    folder: Path
    gpu: str
    sees_more: bool


def find_gpus() -> list[Gpu]:
    try:
        asked = subprocess.run(
            [sys.executable, "-I", "-S", "-c", ASK_DRIVER],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=120,
        )
    except subprocess.TimeoutExpired as error:
        raise NoGpu(f"no usable GPU: the driver did not answer in {error.timeout:g} s.") from error
    if asked.returncode or not asked.stdout:
        last = asked.stderr.strip().rpartition("\n")[2] or "the driver knows of none"
        why = "NVIDIA's driver was not found" if "libcuda.so.1" in last else last
        raise NoGpu(
            f"no usable GPU: {why}. Nothing was run.\nsynclab try checks a C++ source without one. "
            "To see a recorded report: synclab report examples/races"
        )
    rows = (line.split(" ", 2) for line in asked.stdout.splitlines())
    return [Gpu(int(cuda), architecture, name) for cuda, architecture, name in rows]


def pip_roots() -> list[Path]:
    return [Path(folder, "nvidia/cu13").absolute() for folder in sys.path]


def sanitizer_roots(nvcc: str) -> list[Path]:
    return [*pip_roots(), Path(nvcc).resolve().parents[1], *toolkits(), Path("/usr/local/cuda")]


def find_sanitizer(roots: list[Path]) -> Sanitizer:
    """The places are those of newer packages and the toolkit, and of 13.0's package."""
    for root in roots:
        for library, headers in [("compute-sanitizer",) * 2, ("lib", ".")]:
            found = Sanitizer(root / library / SANITIZER, root / headers / "include")
            if found.library.is_file() and found.has(b"_BULK_COPY_SHARED_TO_GLOBAL"):
                return found
    raise BadInput(f"NVIDIA's Sanitizer library for CUDA 13 was not found. Get it: {INSTALL}")


def find_compilers() -> tuple[str, str, Path]:
    """g++, and the nvcc and headers of CUDA 13."""
    tools = find_toolchain()
    choices = [(tools.nvcc, tools.headers)]
    choices += [(str(root / "bin/nvcc"), root / "include") for root in pip_roots()]
    for nvcc, headers in choices:
        if nvcc and Path(nvcc).is_file() and (version_of(headers) or 0) >= OLDEST_CUDA:
            return tools.cxx, nvcc, headers
    raise BadInput(f"nvcc of CUDA 13 was not found. Get it: {INSTALL}")


def sources_of_library(tools: Path) -> list[Path]:
    return sorted([*tools.glob("races/library/*.cpp"), *tools.glob("shared/*_stack.cpp")])


def compile_into(
    folder: Path, tools: Path, cxx: Command, nvcc: Command, sanitizer: Sanitizer
) -> None:
    stop = threading.Event()
    build_once(
        [*nvcc, "--compile-as-tools-patch", tools / "races/device/patch.cu"],
        folder / "patch.fatbin",
        stop,
    )
    build_once([*nvcc, tools / "races/device/collect.cu"], folder / "collect.fatbin", stop)
    link: Command = ["-shared", "-static-libgcc", "-Wl,--as-needed,-z,nodelete,--exclude-libs,ALL"]
    link.append("-Wl,-Bsymbolic")  # Else the program could replace half of its C++ library.
    guard = sorted(tools.glob("races/guard/*.cpp"))
    # Its handlers may not look up symbols, and do not return as a shadow stack would expect.
    options = [
        "-fno-exceptions",
        "-fcf-protection=none",
        "-Wl,-z,now,--no-as-needed,-ldl,--as-needed",
    ]
    build_once([*cxx, *link, *options, *guard], folder / GUARD, stop)
    sources = sources_of_library(tools)
    halves = as_one_unit(sources[::2], cxx) | as_one_unit(sources[1::2], cxx)
    # With its own copy of the C++ library, it does not mind which one the program has.
    if Path(output_of(str(cxx[0]), "-print-file-name=libstdc++.a").strip()).is_absolute():
        link.append("-static-libstdc++")
    # An RPATH comes before LD_LIBRARY_PATH, which may hold another version.
    link += ["-Wl,--disable-new-dtags", "-Xlinker", "-rpath", "-Xlinker", sanitizer.library.parent]
    objects = build_objects(halves, folder.name)
    build_once(
        [cxx[0], "-pthread", *link, *objects, "-ldl", sanitizer.library], folder / LIBRARY, stop
    )


def build(gpus: list[Gpu]) -> Built:
    if (cuda := gpus[0].cuda) < OLDEST_CUDA:
        version = f"{cuda // 1000}.{cuda % 1000 // 10}"
        raise BadInput(
            f"the driver supports CUDA {version}, and synclab races needs 13. Update it."
        )
    compiler, nvcc, headers = find_compilers()
    sanitizer = find_sanitizer(sanitizer_roots(nvcc))
    files = [*paths.TOOLS.glob("races/*/*.[ch]*"), *paths.TOOLS.glob("shared/*.?pp")]
    sources = copy_to_cache(paths.TOOLS, sorted(files))
    includes: Command = ["-isystem", sanitizer.headers]
    includes += ["-isystem", headers] * (headers != Path("/usr/include"))
    cxx: Command = [compiler, "-std=c++17", "-O2", "-fPIC", "-pthread", "-fvisibility=hidden"]
    cxx += [*includes, *["-DSYNCLAB_NEWER_SANITIZER"] * sanitizer.sees_more]
    for_gpus: Command = [nvcc, "-ccbin", compiler, "-std=c++17", "--fatbin", *includes]
    for each in sorted({gpu.architecture for gpu in gpus}):
        for_gpus.append(f"-gencode=arch=compute_{each},code=sm_{each}")
    versions = [output_of(compiler, "--version"), output_of(nvcc, "--version")]
    versions += [str(sanitizer.library.stat().st_size), Path(__file__).read_text("utf-8")]
    name = digest(sources.version, *versions, *map(str, [*cxx, *for_gpus]))
    folder = cache_folder() / f"races-{name}"
    parts = ("patch.fatbin", "collect.fatbin", GUARD, LIBRARY)
    if not all((folder / part).exists() for part in parts):
        say("synclab: building the race checker, once for this toolchain.", error=True)
        try:
            compile_into(folder, sources.folder, cxx, for_gpus, sanitizer)
        except SynclabError as error:
            raise BadInput(str(error)) from error
    return Built(folder, ", ".join(dict.fromkeys(gpu.name for gpu in gpus)), sanitizer.sees_more)
