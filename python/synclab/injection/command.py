"""Starts the user's command, and keeps its workers in its tree."""

import ctypes
import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from synclab.errors import CannotStart
from synclab.exec.inherited import restore_signals
from synclab.injection.signals import Signals

INJECTION = b"CUDA_INJECTION64_PATH"
PR_SET_CHILD_SUBREAPER = 36


def name_of(command: list[str]) -> str:
    """Names only the program and its script, since other arguments may hold secrets."""
    scripts = [word for word in command[1:] if re.fullmatch(r"[^\s=]+\.(py|sh)", word)]
    return " ".join(Path(word).name for word in [command[0], *scripts[:1]])


def start(
    command: list[str], environment: dict[bytes, bytes], signals: Signals
) -> "subprocess.Popen[bytes]":
    # Workers that outlive their parent then stay in the tree.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
    signals.start_group_listener()
    try:
        child = subprocess.Popen(
            command, env=environment, close_fds=False, preexec_fn=restore_signals
        )
    except OSError as error:
        signals.stop_group_listener()
        raise CannotStart(command[0], error) from error
    signals.pass_on_to(child.pid)
    return child


def shell_status(child: "subprocess.Popen[bytes]", signals: Signals) -> int:
    """Once the command is over: its status, or 128 plus the signal that ended it."""
    signals.stop_group_listener()
    status = child.wait()
    return status if status >= 0 else 128 - status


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


def workers_outlast(seconds: float) -> bool:
    """Once the command has been waited for: whether any of its processes runs on for so long."""
    deadline = time.monotonic() + seconds
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0] or time.monotonic() < deadline:
            time.sleep(0.01)
        return True
    return False
