"""The environment and signals that synclab was started with, for a command that it runs.

Python changes both as it starts. In particular it ignores SIGPIPE and SIGXFSZ, and keeps no record
of what they were. So the `synclab` command, which runs before Python, notes them in a variable.
"""

import os
import signal
from pathlib import Path

IGNORED_SIGNALS = b"SYNCLAB_IGNORED_SIGNALS"  # PID:MASK, with the mask as in /proc/PID/status.
IGNORED_BY_PYTHON = {signal.SIGPIPE, signal.SIGXFSZ}
SETTABLE = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}


def first_environment() -> dict[bytes, bytes]:
    """Returns the environment as synclab got it, before Python added LC_CTYPE."""
    entries = (e.partition(b"=") for e in Path("/proc/self/environ").read_bytes().split(b"\0"))
    return {name: value for name, _, value in entries if name not in (b"", IGNORED_SIGNALS)}


def _ignored_at_start() -> set[int]:
    pid, _, mask = os.environb.get(IGNORED_SIGNALS, b"").partition(b":")
    noted = int(mask or b"0", 16) if pid == b"%d" % os.getpid() else 0
    ignored = {number for number in SETTABLE if signal.getsignal(number) == signal.SIG_IGN}
    return (ignored - IGNORED_BY_PYTHON) | {n for n in IGNORED_BY_PYTHON if noted >> (n - 1) & 1}


_IGNORED = _ignored_at_start()
_BLOCKED = signal.pthread_sigmask(signal.SIG_BLOCK, ())


def restore_signals() -> None:
    """Gives this process the dispositions and the mask that synclab was started with.

    Call it just before an exec, or pass it to Popen as `preexec_fn`.
    """
    for number in SETTABLE:
        signal.signal(number, signal.SIG_IGN if number in _IGNORED else signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, _BLOCKED)
