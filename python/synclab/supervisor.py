"""A small program that runs a command, and ends all its descendants when it or synclab ends.

Usage: supervisor.py LIFELINE COMMAND...
LIFELINE is a pipe that only synclab holds open, so it closes however synclab ends. It starts for
every lab and compiler, so it imports little.
"""

import ctypes
import os
import resource
import select
import signal
import sys
from importlib.machinery import SourceFileLoader

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36  # From linux/prctl.h.
CANNOT_START = 126
PYTHON = [sys.executable, "-I", "-S"]


def start_sandbox(script: str, arguments: list[str]) -> None:
    """Runs the sandbox's starter in this process. A second Python would double its cost."""
    names: dict[str, object] = {"__name__": "sandbox_start"}
    exec(SourceFileLoader("starter", script).get_code("starter") or "", names)
    names["main"](arguments)  # type: ignore[operator]


def become(command: list[str]) -> None:
    try:
        os.setpgid(0, 0)
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        if command[:3] == PYTHON and command[3].endswith("/sandbox_start.py"):
            start_sandbox(command[3], command[4:])
        os.execvp(command[0], command)
    except OSError as error:
        print(f"could not be started: {error.strerror}", file=sys.stderr, flush=True)
    os._exit(CANNOT_START)


def is_child(pid: str) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:  # noqa: PTH123
            return int(file.read().rpartition(b")")[2].split()[1]) == os.getpid()
    except (OSError, IndexError):
        return False


def end_descendants() -> None:
    """Each that dies hands its own children to this process, even those of another session."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                children = filter(is_child, filter(str.isdigit, os.listdir("/proc")))  # noqa: PTH208
                for child in children:
                    os.kill(int(child), signal.SIGKILL)
                os.wait()
    except ChildProcessError:
        return


def main(lifeline: int, command: list[str]) -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    os.set_inheritable(lifeline, False)
    signalled, on_signal = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(on_signal, warn_on_full_buffer=False)
    # A signal is only noted in that pipe, so that none can cut the clearing up short.
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    if not (child := os.fork()):
        become(command)
    events = select.poll()
    events.register(lifeline, select.POLLIN)
    events.register(signalled, select.POLLIN)
    try:
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            if lifeline in dict(events.poll()):
                sys.exit(1)
            if stops := set(os.read(signalled, 4096)) - {signal.SIGCHLD}:
                sys.exit(128 + min(stops))
    finally:
        end_descendants()

    status = os.waitstatus_to_exitcode(ended[1])
    if status < 0:  # End by the same signal, so that the caller sees what the command did.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
