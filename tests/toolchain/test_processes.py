import signal
import subprocess
import sys

import pytest
from stand_ins import is_gone, wait_for

from synclab.processes import supervised

# A child, a grandchild whose parent has gone, and one in a session of its own.
FAMILY = "sleep 100 & echo $!; (sleep 100 & echo $!); setsid sleep 100 & echo $!; echo $$"
CALLERS = {
    "lab": "from synclab.run.programs import supervise; supervise(command, here, 99, print)",
    "answer": "from synclab.toolchain.limits import *; "
    "run_limited(command, here, Limits(99), threading.Event())",
}


@pytest.mark.parametrize("caller", CALLERS)
def test_nothing_outlives_a_synclab_that_is_killed(tmp_path, caller):
    script = f"({FAMILY}) > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pids; sleep 100"
    start = f"import pathlib; here = pathlib.Path('.'); command = ['sh', '-c', {script!r}]; "
    with subprocess.Popen([sys.executable, "-c", start + CALLERS[caller]], cwd=tmp_path) as process:
        wait_for((tmp_path / "pids").exists)
        pids = (tmp_path / "pids").read_text().split()
        assert [is_gone(pid) for pid in pids] == [False] * 4
        process.kill()
    wait_for(lambda: all(map(is_gone, pids)))


@pytest.mark.parametrize(
    ("end", "status"),
    [("exit 3", 3), ("kill -KILL $$", -signal.SIGKILL), ("kill -PIPE $$", -signal.SIGPIPE)],
)
def test_the_status_is_the_commands_and_its_children_end_with_it(tmp_path, end, status):
    with (
        (tmp_path / "out").open("wb") as out,
        supervised(["sh", "-c", f"{FAMILY}; {end}"], out, out) as process,
    ):
        assert process.wait(60) == status
    assert [is_gone(pid) for pid in (tmp_path / "out").read_text().split()] == [True] * 4


def test_a_command_that_cannot_start_says_why(tmp_path):
    with (tmp_path / "out").open("wb") as out, supervised([tmp_path / "no"], out, out) as process:
        assert process.wait(60) == 126
    assert (tmp_path / "out").read_text() == "could not be started: No such file or directory\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_signals_to_the_supervisor_leave_nothing_behind(tmp_path, number):
    file = tmp_path / "out"
    with (
        file.open("wb") as out,
        supervised(["sh", "-c", "sleep 100 & echo $!; wait"], out, out) as process,
    ):
        wait_for(file.read_text)
        while process.poll() is None:
            process.send_signal(number)
    wait_for(lambda: is_gone(file.read_text().strip()))
