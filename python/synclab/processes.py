"""Keeps children from outliving synclab, even one that was killed outright."""

import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from synclab import supervisor
from synclab.supervisor import PR_SET_PDEATHSIG

LIBC = ctypes.CDLL(None)


def die_with_parent() -> None:
    """A child calls this to be killed when its parent ends. Its own children are not."""
    LIBC.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def session_members(session: int) -> Iterator[int]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        with suppress(OSError):
            if os.getsid(pid) == session:
                yield pid


@contextmanager
def supervised(
    command: Sequence[str | Path],
    output: IO[bytes],
    errors: IO[bytes],
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    locks: Sequence[int] = (),
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a command in a session of its own. Nothing that it starts outlives the block.

    `locks` are descriptors that stay open until the last of those processes has ended.
    """
    lifeline, held = os.pipe()
    start = [*supervisor.PYTHON, supervisor.__file__, str(lifeline)]
    with open(held, "wb") as holding, open(lifeline, "rb"):  # noqa: PTH123
        process = subprocess.Popen(
            [*start, *command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
            pass_fds=[lifeline, *locks],
        )
        try:
            yield process
        finally:
            holding.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            for pid in session_members(process.pid):  # If the supervisor itself was killed.
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
