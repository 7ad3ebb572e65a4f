"""Runs a command within limits. They contain accidents, and are no sandbox.

Memory is watched, not capped: the CUDA runtime reserves far more address space than it uses, and
so does every thread's stack, so RLIMIT_AS would refuse right answers.
"""

import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from synclab.processes import session_members, supervised

MIB = 1 << 20
EXCERPT_BYTES = 4000
LOOK_EVERY_S = 0.02


class Stopped(Exception):
    """The caller no longer wants the result."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mib: int = 512
    output_mib: int = 1
    disk_mib: int = 64
    files: int = 200
    threads: int = 512

    def breach(self, limit: str) -> str:
        return {
            "time": f"did not end in {self.seconds:g} s",
            "memory": f"used more than {self.memory_mib} MiB of memory",
            "output": f"printed more than {self.output_mib} MiB",
            "disk": f"wrote more than {self.disk_mib} MiB or {self.files} files",
            "threads": f"ran more than {self.threads} threads and processes",
        }[limit]


@dataclass(frozen=True)
class Ended:
    status: int
    limit: str  # The one that it broke, or empty.
    output: str

    @property
    def well(self) -> bool:
        return self.status == 0 and not self.limit


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="synclab-"))
    try:
        yield folder
    finally:
        with suppress(RecursionError):  # A program can nest folders without end.
            shutil.rmtree(folder, ignore_errors=True)


def broken_by_processes(session: int, limits: Limits) -> str:
    threads = pages = 0
    for pid in session_members(session):
        with suppress(OSError, IndexError):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            threads += int(fields[17])  # Fields 20 and 24 of proc(5).
            pages += int(fields[21])
    if pages * os.sysconf("SC_PAGE_SIZE") > limits.memory_mib * MIB:
        return "memory"
    return "threads" if threads > limits.threads else ""


def broken_by_writing(output: IO[bytes], folder: Path, limits: Limits) -> str:
    if os.fstat(output.fileno()).st_size > limits.output_mib * MIB:
        return "output"
    found = (Path(top, name) for top, dirs, files in os.walk(folder) for name in dirs + files)
    paths = list(islice(found, limits.files + 1))
    size = 0
    for path in paths:
        with suppress(OSError):
            size += path.lstat().st_size
    return "disk" if len(paths) > limits.files or size >= limits.disk_mib * MIB else ""


def excerpt(output: IO[bytes]) -> str:
    """The start and the end, with no control codes."""
    size, half = os.fstat(output.fileno()).st_size, EXCERPT_BYTES // 2
    data = os.pread(output.fileno(), EXCERPT_BYTES, 0)
    if size > EXCERPT_BYTES:
        data = data[:half] + b"\n[...]\n" + os.pread(output.fileno(), half, size - half)
    text = data.decode(errors="replace").replace("\r\n", "\n").expandtabs()
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text).rstrip()


def run_limited(
    command: Sequence[str | Path],
    folder: Path,
    limits: Limits,
    stop: threading.Event,
    environment: Mapping[str, str] = os.environ,
    user: int | None = None,
) -> Ended:
    """Runs in `folder`, and leaves no process behind."""
    deadline = time.monotonic() + limits.seconds
    limited = ["prlimit", "--core=0", f"--fsize={limits.disk_mib * MIB}", *command]
    environment = {**environment, "TMPDIR": str(folder), "LC_ALL": "C"}
    limit = ""
    with tempfile.TemporaryFile() as output:
        with supervised(
            limited, output, output, folder=folder, environment=environment, user=user
        ) as process:
            while not limit and process.poll() is None:
                if stop.wait(LOOK_EVERY_S):
                    raise Stopped
                limit = (
                    broken_by_processes(process.pid, limits)
                    or broken_by_writing(output, folder, limits)
                    or ("time" if time.monotonic() > deadline else "")
                )
        limit = limit or broken_by_writing(output, folder, limits)
        return Ended(process.returncode or 0, limit, excerpt(output))
