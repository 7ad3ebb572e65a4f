"""Gives the user's command each signal that was meant for it, once."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from synclab.processes import die_with_parent

PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
# A signal does not say whether it was sent to the whole process group, as by Ctrl-C or `kill %1`.
# So another member of the group reports what it gets.
GROUP_LISTENER = "import os, signal\nwhile True: os.write(1, bytes([signal.sigwait({})]))"
GROUP_LISTENER_S = 0.2


class Signals:
    """Make this before any other thread starts. From then on, no signal interrupts this process."""

    def __init__(self) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        numbers = (int(signal.Signals[name]) for name in PASSED_ON)
        self.wanted = {number for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
        signal.pthread_sigmask(signal.SIG_BLOCK, {*self.wanted, signal.SIGCHLD})
        self.over = threading.Event()
        self.over_ns = 0
        self.group_listener: subprocess.Popen[bytes] | None = None

    def end_on_any(self) -> None:
        def listen() -> None:
            signal.sigwait(self.wanted)
            self.over.set()

        threading.Thread(target=listen, daemon=True).start()

    def start_group_listener(self) -> None:
        self.group_listener = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", GROUP_LISTENER.format(sorted(self.wanted))],
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=die_with_parent,
        )

    def stop_group_listener(self) -> None:
        if self.group_listener:
            self.group_listener.kill()
            self.group_listener.communicate()

    def went_to_group(self, number: int) -> bool:
        assert self.group_listener
        assert self.group_listener.stdout
        while select.select([self.group_listener.stdout], [], [], GROUP_LISTENER_S)[0]:
            if (seen := self.group_listener.stdout.read(1)) in (bytes([number]), b""):
                return bool(seen)
        return False

    def pass_on_to(self, pid: int) -> None:
        """`over` is set when that process ends."""

        def listen() -> None:
            while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if (number := signal.sigwait({*self.wanted, signal.SIGCHLD})) == signal.SIGCHLD:
                    continue
                with suppress(OSError):  # Some commands, such as timeout, leave the group.
                    if not self.went_to_group(number) or os.getpgid(pid) != os.getpgrp():
                        os.kill(pid, number)
            self.over_ns = time.monotonic_ns()
            self.over.set()

        threading.Thread(target=listen, daemon=True).start()
