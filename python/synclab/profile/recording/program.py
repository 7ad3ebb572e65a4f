"""The environment that loads the profiler's library into the user's command."""

import os
import shutil
import sys
from pathlib import Path

from synclab import paths
from synclab.exec.inherited import first_environment
from synclab.injection.command import INJECTION

LIBRARY = "libsynclab_profile.so"


def library() -> Path | None:
    return next(filter(Path.is_file, (f / LIBRARY for f in paths.program_folders())), None)


def cupti_files() -> list[Path]:
    """Finds CUPTI, for a program that brings none of its own."""
    nvcc = shutil.which(os.environ.get("CUDACXX") or "nvcc")
    roots = [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]
    roots += [Path(nvcc).resolve().parents[1]] if nvcc else []
    roots += [folder for path in sys.path if path for folder in Path(path).glob("nvidia/*")]
    roots += [Path(sys.prefix), *sorted(Path("/usr/local").glob("cuda*"), reverse=True)]
    folders = ("lib64", "lib", "extras/CUPTI/lib64", "targets/*/lib")
    found = (
        file for root in roots for f in folders for file in root.glob(f"{f}/libcupti.so.1[23]")
    )
    return list(dict.fromkeys(file.resolve() for file in found))


def environment_for(
    counters: Path, from_ns: int, capture_range: bool = False
) -> tuple[dict[bytes, bytes], list[str]]:
    """Gives the command's environment, and a note if CUDA's calls cannot be recorded."""
    environment = first_environment()
    if not (built := library()):
        return environment, [
            "CUDA's calls were not recorded: the profiler's library is not built. That takes a "
            f"C++ compiler. Then {paths.REBUILD}."
        ]
    if not environment.get(INJECTION, b"").endswith(LIBRARY.encode()) and environment.get(
        INJECTION
    ):
        return environment, [
            "Another tool, such as Nsight, had set CUDA_INJECTION64_PATH. It was left alone and "
            "lost nothing. This profile lost CUDA's calls, and has only the CPU by thread."
        ]
    environment.setdefault(b"NVTX_INJECTION64_PATH", bytes(built.resolve()))
    environment.pop(b"SYNCLAB_PROFILE_RANGE", None)
    if capture_range:
        environment[b"SYNCLAB_PROFILE_RANGE"] = b"1"
    return environment | {
        INJECTION: bytes(built.resolve()),
        b"SYNCLAB_PROFILE": bytes(counters.resolve()),
        b"SYNCLAB_PROFILE_FROM": b"%d" % from_ns,
        b"SYNCLAB_CUPTI": b"\n".join(map(bytes, cupti_files())),
    }, []
