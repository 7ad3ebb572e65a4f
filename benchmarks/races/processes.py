"""Runs a process with a time limit, and keeps what it printed."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

GRACE_S = 3
Command = Sequence[str | Path]


class CannotRun(Exception):
    """A run has no answer, for a reason that lies outside the tool under test."""


@dataclass(frozen=True)
class Ended:
    status: int | None  # None if it ran out of time.
    stdout: str
    stderr: str
    seconds: float


@dataclass(frozen=True)
class Runner:
    deadline: float  # By time.monotonic(). Nothing runs past it.

    def run(
        self, command: Command, folder: Path, limit_s: float, env: Mapping[str, str] | None = None
    ) -> Ended:
        """The output goes to files in the folder, since a stray child could hold a pipe open."""
        began = time.monotonic()
        left_s = self.deadline - began
        if left_s <= 0:
            raise CannotRun("the deadline had passed")
        stdout, stderr = folder / "stdout.txt", folder / "stderr.txt"
        with stdout.open("wb") as out, stderr.open("wb") as err:
            try:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    env={**os.environ, **(env or {})},
                    start_new_session=True,
                )
            except OSError as error:
                raise CannotRun(f"{Path(command[0]).name}: {error.strerror}") from error
        try:
            status = process.wait(min(limit_s, left_s))
        except subprocess.TimeoutExpired:
            stop(process)
            if left_s < limit_s:
                raise CannotRun("the deadline stopped it") from None
            status = None
        printed = stdout.read_text(errors="replace"), stderr.read_text(errors="replace")
        return Ended(status, *printed, round(time.monotonic() - began, 2))


def stop(process: subprocess.Popen[bytes]) -> None:
    """SIGTERM comes first, so that torchrun can end its workers, which are in other groups."""
    for number in signal.SIGTERM, signal.SIGKILL:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(GRACE_S)
