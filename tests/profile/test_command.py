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

from synclab.profile.folder import load_profile
from synclab.profile.showing import screen

PROFILE = [sys.executable, "-m", "synclab", "profile", "--out", "out"]


def test_input_output_arguments_and_status_are_the_commands(tmp_path):
    script = 'cat; printf "%s|" "$@"; exit 5'
    command = [*PROFILE, "sh", "-c", script, "-", "--out", "a b", "--", "$x"]
    done = subprocess.run(command, cwd=tmp_path, input=b"in", capture_output=True, timeout=60)
    assert done.returncode == 5
    assert done.stdout == b"in--out|a b|--|$x|"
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
    assert profiled(*command).stdout == subprocess.check_output(command, text=True)


def test_a_thread_that_burns_cpu_is_named_and_all_the_cpu_is_accounted_for(profiled, script):
    text = "threading.Thread(target=lambda: (burn(b'my ) loop', 0.3), until_sampled(0.3))).start()"
    run = profiled(*script(text, cuda=False))
    profile = run.on_a_free_core()
    assert profile.findings[0].kind == "busy_thread"
    assert profile.findings[0].site.startswith("thread my ) loop (")
    assert profile.threads[0].name == "my ) loop"
    assert 0.27 < profile.threads[0].cpu_s <= profile.cpu_s
    assert sum(profile.cpu_parts_s.values()) == pytest.approx(profile.cpu_s)
    assert profile.cuda_wait_cpu_s == 0
    assert "The largest finding is not CUDA's doing." in screen.lines(profile)


def test_children_count_though_they_are_brief_or_orphaned(profiled, script):
    python, orphan = script("burn(b'orphan', 0.2); until_sampled(0.2)", "orphan.py", cuda=False)
    brief = script("burn(b'brief', 0.04)", "brief.py", cuda=False)[1]
    line = f"({python} {orphan} &) | cat; " + f"{python} {brief}; " * 4
    profile = profiled("sh", "-c", line).profile
    assert profile.processes[0].name == "orphan"
    assert profile.cpu_s > profile.processes[0].cpu_s + 3 * 0.04


def test_a_program_that_sleeps_has_nothing_worth_fixing(profiled):
    run = profiled("sleep", 0.1)
    assert run.profile.findings == []
    assert "Nothing here is worth fixing" in run.screen


def test_pid_watches_a_server_and_leaves_out_its_past(script, tmp_path):
    text = """
    burn(b'server', 0.4); print(flush=True)
    until(profile_text); burn(b'server', time.thread_time() + 0.1); print(flush=True)
    input()
    """
    pipes = {"cwd": tmp_path, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(script(text, cuda=False), **pipes) as server:
        server.stdout.readline()
        command = [*PROFILE, "--pid", str(server.pid), "--duration", "200"]
        with subprocess.Popen(command, **pipes) as watcher:
            server.stdout.readline()
            watcher.terminate()
            printed = watcher.communicate(timeout=60)[0]
        assert server.poll() is None
        server.communicate("\n", timeout=60)
    assert 0.07 < load_profile(tmp_path / "out").cpu_s < 0.4
    assert f"main thread of server ({server.pid})" in printed


def test_neither_the_environment_nor_the_arguments_are_stored(profiled, tmp_path):
    profiled("env", "KEY=hunter2", "sh", "-c", "true", "--token=hunter2", PASSWORD="hunter2")
    for file in (tmp_path / "out").iterdir():
        data = file.read_bytes()
        assert b"hunter2" not in (gzip.decompress(data) if file.suffix == ".gz" else data)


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
    assert done.returncode == status
    assert words in done.stderr
    assert not list(tmp_path.glob("profiles/*"))


@pytest.mark.parametrize("leaves_the_group", [False, True])
def test_a_signal_to_the_whole_job_arrives_once(script, tmp_path, leaves_the_group):
    text = f"""
    got = []
    signal.signal(signal.SIGINT, lambda *_: (got.append(1), os.write(1, b"\\n")))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(len(got)))
    if {leaves_the_group}:
        os.setpgid(0, 0)
    until(profile_text); os.write(1, b"\\n"); until(lambda: False)
    """
    command = ["env", "--default-signal", *PROFILE, *script(text, cuda=False)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdout=pipe, start_new_session=True) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        process.stdout.readline()
        process.terminate()  # This is passed on after the first, and after any copy of that.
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
    ticks = "read -r stat </proc/$$/stat; set -- $stat; [ $((${16} + ${17})) -gt 80 ]"
    loop = f"sleep 200 >/dev/null 2>&1 & until {ticks}; do seq 20000 >/dev/null; done"
    run = profiled("sh", "-c", loop)
    os.kill(int(re.search(r"--pid (\d+)", run.screen)[1]), signal.SIGKILL)
    sites = {finding.kind: finding.site for finding in run.on_a_free_core().findings}
    assert sites["brief_tasks"].startswith("child processes of sh")
