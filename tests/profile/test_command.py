"""`synclab profile` on programs that use no CUDA."""

import gzip
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from stand_ins import wait_for

PROFILE = [sys.executable, "-m", "synclab", "profile", "--out", "out"]
BURN = """
import ctypes, os, sys, threading, time
def burn(name, step):
    ctypes.CDLL(None).prctl(15, name)
    while time.thread_time() < 0.6:
        step()
    time.sleep(0.5)
"""


def test_input_output_arguments_and_status_are_the_commands(tmp_path):
    script = 'cat; printf "%s|" "$@"; exit 5'
    command = [*PROFILE, "sh", "-c", script, "-", "--out", "a b", "--", "$x"]
    done = subprocess.run(command, cwd=tmp_path, input=b"in", capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (5, b"in--out|a b|--|$x|")
    files = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert files == ["index.html", "profile.json", "recording.json.gz", "trace.json"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_reaches_the_command_and_the_profile_is_finished(tmp_path, number):
    command = [*PROFILE, "env", "--default-signal", "sh", "-c", "echo; exec sleep 60"]
    command = ["env", "--default-signal", *command]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    assert json.loads((tmp_path / "out/profile.json").read_text())["state"] == "ended"


def test_the_command_gets_no_blocked_or_ignored_signal_of_synclabs(profiled):
    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert profiled(*command)["stdout"] == subprocess.check_output(command, text=True)


def test_a_thread_that_burns_cpu_is_named_and_all_the_cpu_is_accounted_for(profiled):
    program = BURN + "threading.Thread(target=burn, args=(b'my ) loop', lambda: 3**9999)).start()"
    profile = profiled(sys.executable, "-c", program)
    first = profile["findings"][0]
    assert (first["kind"], first["site"].rpartition(" ")[0]) == ("busy_thread", "thread my ) loop")
    assert profile["threads"][0]["name"] == "my ) loop"
    assert profile["threads"][0]["cpu_s"] == pytest.approx(0.6, abs=0.05)
    assert sum(profile["cpu_parts_s"].values()) == pytest.approx(profile["cpu_s"])
    assert profile["cuda_wait_cpu_s"] == 0
    assert "not CUDA's doing" in profile["screen"]


def test_children_count_though_they_are_brief_or_orphaned(profiled, tmp_path):
    (tmp_path / "burn.py").write_text(BURN + "burn(b'orphan', int); open('done', 'w')")
    brief = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.1: pass'"
    wait = "until [ -e done ]; do sleep 0.1; done"
    profile = profiled("sh", "-c", f"({sys.executable} burn.py &); {f'{brief}; ' * 4}{wait}")
    assert profile["processes"][0]["name"] == "orphan"
    assert profile["cpu_s"] > 0.9


def test_a_program_that_sleeps_has_nothing_worth_fixing(profiled):
    profile = profiled("sleep", 0.3)
    assert (profile["findings"], "Nothing here is worth fixing" in profile["screen"]) == ([], True)


def test_pid_watches_a_server_and_leaves_out_its_past(synclab, tmp_path):
    program = BURN + "burn(b'server', int); open('ready', 'w')\nwhile True: pass"
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as server:
        try:
            wait_for((tmp_path / "ready").exists)
            done = synclab("profile", "--pid", server.pid, "--duration", 0.4, "--out", "out")
            assert server.poll() is None
        finally:
            server.kill()
    profile = json.loads((tmp_path / "out/profile.json").read_text())
    assert 0 < profile["cpu_s"] < profile["wall_s"] + 0.05
    assert f"main thread of server ({server.pid})" in done.stdout


def test_neither_the_environment_nor_the_arguments_are_stored(profiled, tmp_path):
    profiled("env", "KEY=hunter2", "sh", "-c", "true", "--token=hunter2", PASSWORD="hunter2")
    for file in (tmp_path / "out").iterdir():
        data = file.read_bytes()
        assert b"hunter2" not in (gzip.decompress(data) if file.suffix == ".gz" else data)


@pytest.mark.parametrize("name", ["index.html", "profile.json", "trace.json", "recording.json.gz"])
def test_the_users_own_file_is_refused_before_the_command_runs(synclab, tmp_path, name):
    (tmp_path / name).write_text("mine")
    done = synclab("profile", "--out", ".", "touch", "ran")
    assert (done.returncode, name in done.stderr) == (2, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_its_own_profile_is_replaced_and_the_default_folder_is_new(profiled, synclab, tmp_path):
    assert [profiled(name)["name"] for name in ("true", "sync")] == ["true", "sync"]
    assert [synclab("profile", "true").returncode for _ in range(2)] == [0, 0]
    assert len(list(tmp_path.glob("profiles/*/profile.json"))) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "name a command"),
        (["--pid", 1, "true"], 2, "not both"),
        (["--pid", 2**23], 2, "there is no process"),
        (["--skip", 1, "--durations", 1, "true"], 2, "--duration"),
        (["no-such-program"], 127, "No such file"),
        (["/etc/passwd"], 126, "Permission denied"),
    ],
)
def test_bad_usage_names_its_cause_and_leaves_nothing(synclab, tmp_path, arguments, status, words):
    done = synclab("profile", *arguments)
    assert (done.returncode, words in done.stderr) == (status, True)
    assert not list(tmp_path.glob("profiles/*"))


COUNTS = """import os, signal, sys, time
got = []
signal.signal(signal.SIGTERM, lambda *_: got.append(1))
if sys.argv[1] == "leaves":
    os.setpgid(0, 0)
print(flush=True)
while not got:
    time.sleep(0.01)
time.sleep(1)
sys.exit(len(got))"""


@pytest.mark.parametrize("group", ["stays", "leaves"])
def test_a_signal_to_the_whole_job_arrives_once(tmp_path, group):
    command = [*PROFILE, sys.executable, "-c", COUNTS, group]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdout=pipe, start_new_session=True) as process:
        process.stdout.readline()
        wait_for((tmp_path / "out/profile.json").exists)
        os.killpg(process.pid, signal.SIGTERM)
        assert process.wait(60) == 1


def test_the_status_survives_a_full_standard_error_and_the_profile_a_removed_folder(tmp_path):
    (tmp_path / "gone").mkdir()
    command = [*PROFILE[:-1], "../out", "sh", "-c", "rmdir ../gone; exit 7"]
    with Path("/dev/full").open("w") as full:
        assert (
            subprocess.run(command, cwd=tmp_path / "gone", stderr=full, timeout=60).returncode == 7
        )
    assert (tmp_path / "out/index.html").exists()


def test_a_loop_of_brief_children_is_a_finding_and_a_daemon_is_a_note(profiled):
    loop = (
        "sleep 60 >/dev/null 2>&1 & for i in $(seq 1500); do /bin/true; seq 20000 >/dev/null; done"
    )
    profile = profiled("sh", "-c", loop)
    os.kill(int(re.search(r"--pid (\d+)", profile["screen"])[1]), signal.SIGKILL)
    sites = {finding["kind"]: finding["site"] for finding in profile["findings"]}
    assert sites["brief_tasks"].startswith("child processes of sh")
