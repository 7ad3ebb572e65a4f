"""Runs the built program, within its time limit.

With a GPU it runs twice, and only the GPU's run may leave a trace. The GPU-less one is confined,
and comes first, so that both find the same files. Only a program that reads from a terminal must
run on the GPU first, where its prompts are seen.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from synclab.console import say
from synclab.processes import die_with_parent, session_members
from synclab.toolchain.compilers import Command
from synclab.toolchain.sandbox import Access, find_sandbox
from synclab.try_.outcome import Outcome
from synclab.try_.private_files import make_private_root
from synclab.try_.standard_input import POLL_S, shared_input

GRACE_S = 15  # For a GPU-less run to report its own hang.

Environment = dict[bytes, bytes] | None


def status_of(
    process: "subprocess.Popen[bytes]", seconds: float, is_enough: Callable[[], bool] = bool
) -> int | None:
    """Returns None if it had to be killed."""
    deadline = time.monotonic() + seconds
    try:
        while time.monotonic() < deadline and not is_enough():
            with suppress(subprocess.TimeoutExpired):
                return process.wait(POLL_S)
        return None
    finally:
        process.kill()
        process.wait()


def run_on_gpu(
    command: Command, seconds: int, given: int | None = None, environment: Environment = None
) -> int | None:
    process = subprocess.Popen(command, stdin=given, env=environment, preexec_fn=die_with_parent)
    return status_of(process, seconds)


def environment_for(report: Path, seconds: int) -> dict[str, str]:
    report.write_bytes(b"")
    return os.environ | {"SYNCLAB_REPORT": str(report), "SYNCLAB_SECONDS": str(seconds)}


def run_gpu_less(command: Command, seconds: int) -> Outcome:
    report = Path(command[0]).with_name("report.jsonl")
    environment = environment_for(report, seconds)
    process = subprocess.Popen(command, env=environment, preexec_fn=die_with_parent)
    status_of(process, seconds + GRACE_S)
    return Outcome.read(report, process.returncode)


class ConfinedRun:
    """A GPU-less run that prints nothing, and changes only its own copies of files."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.home = make_private_root(folder / "root", folder.parent)
        self.settings = {"SYNCLAB_PRIVATE_ROOT": str(folder / "root"), "PWD": str(self.home)}

    def run(
        self, command: Command, seconds: int, given: int, is_enough: Callable[[], bool] = bool
    ) -> tuple[Outcome, str]:
        """Also returns what the confinement kept from it, which may have sent it another way."""
        sandbox, report = find_sandbox(), self.folder / "report.jsonl"
        process = subprocess.Popen(
            sandbox.wrap(command, Access(read=[Path("/")], write=[self.folder])),
            stdin=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=self.home,
            env=environment_for(report, seconds) | self.settings,
            start_new_session=True,
            preexec_fn=die_with_parent,
        )
        try:
            status_of(process, seconds + GRACE_S, is_enough)
        finally:
            for pid in session_members(process.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        notes = self.folder / "refused"
        refused = notes.read_text("utf-8", "replace").partition("\n")[0] if notes.exists() else ""
        return Outcome.read(report, sandbox.status(process.returncode)), refused


def run_both(
    on_gpu: Command, gpu_less: Command, seconds: int, environment: Callable[[Outcome], Environment]
) -> tuple[int | None, Outcome, str]:
    """Returns the status on the GPU, and what ConfinedRun.run does.

    The GPU's run gets the `environment` for what the GPU-less run found, if that came first.
    """
    scratch = Path(on_gpu[0]).parent.resolve()
    kept, first = scratch / "input", ConfinedRun(scratch / "first")
    say("Checking the order, in a run without the GPU that changes nothing.\n", error=True)
    if not os.isatty(0):
        with shared_input(kept) as given:
            order = first.run(gpu_less, seconds, given)
        with shared_input(kept) as given:
            return run_on_gpu(on_gpu, seconds, given, environment(order[0])), *order

    (scratch / "line").write_text("\n")
    with (scratch / "line").open("rb", 0) as line:
        order = first.run(gpu_less, seconds, line.fileno(), lambda: line.tell() > 0)
        if not line.tell():
            return run_on_gpu(on_gpu, seconds, None, environment(order[0])), *order
    second = ConfinedRun(scratch / "second")
    kept.touch()  # Files have a clock of their own.
    second.settings["SYNCLAB_UNCHANGED_SINCE_NS"] = str(kept.stat().st_ctime_ns)
    with shared_input(kept) as given:
        status = run_on_gpu(on_gpu, seconds, given)
    say("\nChecking the order again, with what you typed.", error=True)
    with shared_input(kept, reads_on=False) as given:
        return status, *second.run(gpu_less, seconds, given)
