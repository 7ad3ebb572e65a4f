"""Runs a command within limits of time, memory, output, disk and threads, and in a sandbox.

Memory is watched, not capped: the CUDA runtime reserves far more address space than it uses, and
so does every thread's stack, so RLIMIT_AS would refuse right answers.
"""

import os
import re
import resource
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

from synclab.processes import session_members, supervised
from synclab.toolchain.sandbox import NO_SANDBOX, Access, Sandbox

MIB = 1 << 20
EXCERPT_BYTES = 4000
LOOK_EVERY_S = 0.02
PAUSE_S = 3  # Between two looks, this long means that the grader or the machine was suspended.
# What the tools say when the machine, and not their input, is at fault. Quoted source has a |.
SHORTAGE = re.compile(
    r"(?m)^(?![ \d]*\|).*?(No space left on device|Disk quota exceeded|File size limit exceeded"
    r"|File too large|Too many open files|Input/output error|Resource temporarily unavailable"
    r"|Cannot allocate memory|(?:Killed|Terminated|CPU time limit exceeded)(?= signal)"
    r"|out of memory allocating|(?<=ld: )out of memory|memory exhausted|failed to map segment"
    r"|failed to set the \w+ resource limit|could not be started|terminated with signal (?:9|15)\b)"
)
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
OVER_A_LIMIT = (signal.SIGXFSZ, signal.SIGXCPU)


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
    fault: str = ""  # How the machine may have spoiled it, as a sentence.

    @property
    def well(self) -> bool:
        return self.status == 0 and not self.limit


def remove_folder(folder: Path) -> None:
    with suppress(RecursionError):  # A program can nest folders without end.
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="synclab-"))
    try:
        yield folder
    finally:
        remove_folder(folder)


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
    """Returns the start and the end of the output, with no control codes."""
    size, half = os.fstat(output.fileno()).st_size, EXCERPT_BYTES // 2
    data = os.pread(output.fileno(), EXCERPT_BYTES, 0)
    if size > EXCERPT_BYTES:
        data = data[:half] + b"\n[...]\n" + os.pread(output.fileno(), half, size - half)
    text = data.decode(errors="replace").replace("\r\n", "\n").expandtabs()
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text).rstrip()


def was_starved(session: int, seconds: float) -> bool:
    """Whether a process with one thread spent half the time waiting for a core."""
    for pid in session_members(session):
        with suppress(OSError, IndexError):
            waited_s = int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
            if waited_s > seconds / 2 and len(list(Path(f"/proc/{pid}/task").iterdir())) == 1:
                return True
    return False


def fault_in(status: int, output: str, folder: Path) -> str:
    """Says how the machine may have spoiled a command that failed within its limits."""
    number = status - 128 if status - 128 in FROM_OUTSIDE else -status  # Its supervisor's status.
    if number in FROM_OUTSIDE + OVER_A_LIMIT:
        return f"The machine ended it: {signal.strsignal(number)}."
    if shortage := SHORTAGE.search(output):
        return f"The machine hindered it: {shortage[1]}."
    return "The disk was full." if shutil.disk_usage(folder).free < MIB else ""


def run_limited(
    command: Sequence[str | Path],
    folder: Path,
    limits: Limits,
    stop: threading.Event,
    environment: Mapping[str, str] = os.environ,
    sandbox: Sandbox = NO_SANDBOX,
    access: Access = Access(),  # noqa: B008  It is frozen.
) -> Ended:
    """Runs in `folder`, to which it may write, and leaves no process behind."""
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]  # It cannot be raised.
    size = limits.disk_mib * MIB if most < 0 else min(most, limits.disk_mib * MIB)
    access = replace(access, write=[*access.write, folder])
    limited = sandbox.wrap(["prlimit", "--core=0", f"--fsize={size}", *command], access)
    environment = {**environment, "TMPDIR": str(folder), "LC_ALL": "C"}
    limit = fault = ""
    watched, looked = 0.0, time.monotonic()
    with tempfile.TemporaryFile() as output:
        with supervised(limited, output, output, folder=folder, environment=environment) as process:
            running = True
            while running and not limit:
                if stop.wait(LOOK_EVERY_S):
                    raise Stopped
                running = process.poll() is None
                gap = time.monotonic() - looked
                looked += gap
                if gap > PAUSE_S:
                    fault = f"The grader or its machine was paused for {gap:.0f} s."
                watched += min(gap, PAUSE_S)
                if running:
                    limit = (
                        broken_by_processes(process.pid, limits)
                        or broken_by_writing(output, folder, limits)
                        or ("time" if watched > limits.seconds else "")
                    )
            if limit == "time" and was_starved(process.pid, limits.seconds):
                fault = "The machine was too busy to run it in time."
        limit = limit or broken_by_writing(output, folder, limits)
        status, text = sandbox.status(process.returncode or 0), excerpt(output)
    if not limit:
        fault = (fault or fault_in(status, text, folder)) if status else ""
    return Ended(status, limit, text, fault)
