"""A fault of the machine is told from a fault of the command."""

import subprocess
import sys
import threading
import time

import pytest
from stand_ins import is_gone, wait_for

from synclab.toolchain import limits
from synclab.toolchain.limits import Limits, run_limited


def run(script, folder, stop=None, seconds=60):
    return run_limited(["sh", "-c", script], folder, Limits(seconds), stop or threading.Event())


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("exit 1", ""),
        ("kill -SEGV $$", ""),
        ("echo '   12 |   puts(\"Cannot allocate memory\");'; exit 1", ""),
        ("echo 'No space left on device'", ""),
        ("kill -KILL $$", "The machine ended it: Killed."),
        ("kill -TERM $PPID; sleep 60", "The machine ended it: Terminated."),
        ("echo 'g++: fatal error: Killed signal terminated program cc1plus'; exit 1", "Killed."),
        ("echo 'a.cpp:9:1: fatal error: a.s: No space left on device'; exit 1", "on device."),
    ],
)
def test_who_is_at_fault(tmp_path, script, fault):
    found = run(script, tmp_path).fault
    assert found.endswith(fault)
    assert bool(found) == bool(fault)


class Suspended(threading.Event):
    """Its first wait lasts until the command has ended, and 100 s by the clock."""

    def __init__(self, monkeypatch, pid_file):
        super().__init__()
        self.monkeypatch, self.pid_file, self.clock = monkeypatch, pid_file, time.monotonic

    def wait(self, timeout=None):
        wait_for(lambda: self.pid_file.exists() and is_gone(self.pid_file.read_text().strip()))
        self.monkeypatch.setattr(limits.time, "monotonic", lambda: self.clock() + 100)
        return super().wait(timeout)


@pytest.mark.parametrize(
    ("status", "fault"), [(0, ""), (1, "The grader or its machine was paused")]
)
def test_a_pause_is_not_the_commands_time(tmp_path, monkeypatch, status, fault):
    stop = Suspended(monkeypatch, tmp_path / "pid")
    ended = run(f"echo $PPID > new; mv new pid; exit {status}", tmp_path, stop, seconds=30)
    assert (ended.status, ended.limit, ended.fault.partition(" for ")[0]) == (status, "", fault)


def test_a_lower_limit_on_file_size_is_the_machines(tmp_path):
    code = """
import sys, threading, pathlib
from synclab.toolchain.limits import Limits, run_limited
for size in (10, 200_000):
    command = ["dd", "if=/dev/zero", "of=file", f"bs={size}", "count=1"]
    ended = run_limited(command, pathlib.Path(sys.argv[1]), Limits(60), threading.Event())
    print(ended.well, ended.fault)
"""
    command = ["prlimit", "--fsize=100000", sys.executable, "-B", "-c", code, tmp_path]
    said = subprocess.check_output(command, text=True, timeout=120)
    assert said == "True \nFalse The machine ended it: File size limit exceeded.\n"
