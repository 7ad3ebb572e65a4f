"""A command gets the signal dispositions and the mask that synclab itself was started with."""

import os
import signal
import subprocess
import sys

import pytest

from synclab.exec.launcher import launcher

pytestmark = pytest.mark.usefixtures("toy")
SHOW = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
PYTHON_HIDES = {signal.SIGPIPE, signal.SIGXFSZ}
OTHERS = {signal.SIGHUP, signal.SIGINT, signal.SIGCHLD, signal.SIGRTMIN}


def state_of(command, ignored, blocked=()):
    def prepare():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    done = subprocess.run(command, preexec_fn=prepare, capture_output=True, text=True, timeout=120)
    return [line for line in done.stdout.splitlines() if line.startswith("Sig")]


@pytest.fixture
def installed(tmp_path):
    """The `synclab` command, laid out as pip does it."""
    command = tmp_path / "synclab"
    command.write_bytes((launcher().parents[1] / "tools/exec/synclab").read_bytes())
    script = tmp_path / "synclab-python"
    script.write_text(f"#!{sys.executable}\nfrom synclab.cli.main import main\nmain()\n")
    for program in (command, script):
        program.chmod(0o755)
    return command


@pytest.mark.parametrize("tool", [["exec"], ["profile", "--out", "profile"]], ids=lambda t: t[0])
@pytest.mark.parametrize(
    ("ignored", "blocked"),
    [({signal.SIGPIPE}, ()), ({signal.SIGXFSZ, *OTHERS}, {signal.SIGTERM, signal.SIGUSR2})],
    ids=["SIGPIPE", "others"],
)
def test_the_installed_command(installed, tool, ignored, blocked, monkeypatch):
    monkeypatch.chdir(installed.parent)
    plain = state_of(SHOW, ignored, blocked)
    assert state_of([installed, *tool, "--", *SHOW], ignored, blocked) == plain != []


@pytest.mark.parametrize("ignored", [set(), PYTHON_HIDES], ids=["none", "both"])
def test_the_build_folders_command(ignored):
    command = [launcher().with_name("synclab"), "exec", "--", *SHOW]
    assert state_of(command, ignored) == state_of(SHOW, ignored) != []


def test_the_launcher():
    state = (PYTHON_HIDES | OTHERS, {signal.SIGTERM})
    assert state_of([launcher(), *SHOW], *state) == state_of(SHOW, *state) != []


def test_a_note_that_was_meant_for_another_process_is_not_used_or_passed_on(monkeypatch):
    monkeypatch.setenv("SYNCLAB_IGNORED_SIGNALS", f"{os.getpid()}:ffffffff")
    command = [sys.executable, "-m", "synclab", "exec", "--"]
    assert state_of([*command, *SHOW], ()) == state_of(SHOW, ()) != []
    assert subprocess.run([*command, "printenv", "SYNCLAB_IGNORED_SIGNALS"]).returncode == 1
