"""Starts the user's command with the profiler's library."""

import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from synclab import paths
from synclab.exec.inherited import first_environment, restore_signals
from synclab.profile.recording.signals import Signals

LIBRARY = "libsynclab_profile.so"
INJECTION = b"CUDA_INJECTION64_PATH"
PR_SET_CHILD_SUBREAPER = 36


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


def environment_for(counters: Path, from_ns: int) -> tuple[dict[bytes, bytes], list[str]]:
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
    return environment | {
        INJECTION: bytes(built.resolve()),
        b"SYNCLAB_PROFILE": bytes(counters.resolve()),
        b"SYNCLAB_PROFILE_FROM": b"%d" % from_ns,
        b"SYNCLAB_CUPTI": b"\n".join(map(bytes, cupti_files())),
    }, []


def start(
    command: list[str], environment: dict[bytes, bytes], signals: Signals
) -> "subprocess.Popen[bytes]":
    # Workers that outlive their parent then stay in the tree.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
    signals.start_group_listener()
    child = subprocess.Popen(
        command,
        env=environment,
        close_fds=False,
        preexec_fn=restore_signals,
    )
    signals.pass_on_to(child.pid)
    return child


def reap_orphans(main: int) -> float:
    """Gives the orphans' CPU time. The command is left, so that its last figures can be read."""
    cpu_s = 0.0
    with suppress(ChildProcessError):
        while (ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)) and (
            ended.si_pid != main
        ):
            usage = os.wait4(ended.si_pid, 0)[2]
            cpu_s += usage.ru_utime + usage.ru_stime
    return cpu_s
