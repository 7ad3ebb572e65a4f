"""`synclab run`, with shell scripts in the place of the labs."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from stand_ins import COPY_RECORDED, wait_for

from synclab.results.loading import load_run


def test_a_run_is_drawn_and_never_overwrites_another(synclab, programs, tmp_path):
    folder = programs()
    first = synclab("run", "6", "--quick", SYNCLAB_BIN=folder)
    latest = (tmp_path / "runs/latest").resolve()
    assert first.returncode == 0
    assert first.stdout.splitlines()[-1] == f"Report: {latest}/index.html"
    assert "flags: --quick" in (latest / "06_hidden_syncs.txt").read_text()
    assert (latest / "figures/06_hidden_syncs_census.svg").exists()

    synclab("run", "hidden_syncs", "--no-report", SYNCLAB_BIN=folder)
    assert (tmp_path / "runs/latest").resolve() != latest
    again = synclab("run", "06", "--out", latest, SYNCLAB_BIN=folder)
    assert again.returncode == 2
    assert "never overwrites" in again.stderr


def test_labs_that_fail_are_reported_and_the_rest_are_kept(synclab, programs, tmp_path):
    folder = programs(
        lab01="exec sleep 100",
        lab02="kill -SEGV $$",
        lab03=COPY_RECORDED + 'echo "{" > "$out"',
        lab04=COPY_RECORDED + "echo '2 of its cases failed' >&2; exit 1",
        lab05="echo 'the GPU went away' >&2; exit 77",
    )
    arguments = ["--timeout", 2, "--no-report", "--out", "run"]
    done = synclab("run", *range(1, 7), *arguments, SYNCLAB_BIN=folder)
    assert done.returncode == 1
    run = load_run(tmp_path / "run")
    assert list(run.labs) == ["04_query_vs_sync", "06_hidden_syncs"]
    assert "did not finish in 2 s" in run.failures["01_memcpy"]
    assert "Segmentation fault" in run.failures["02_schedule_modes"]
    assert "cut short" in run.failures["03_event_timing"]
    assert run.failures["04_query_vs_sync"] == "2 of its cases failed"
    assert run.failures["05_launch_overhead"] == "the GPU went away"
    assert run.unfinished
    assert not list((tmp_path / "run").glob(".unfinished*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_lab_and_keeps_those_before_it(programs, tmp_path, number):
    pid = tmp_path / "pid"
    folder = programs(lab02=f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 100")
    with subprocess.Popen(
        [sys.executable, "-m", "synclab", "run", "1", "2"],
        cwd=tmp_path,
        env=os.environ | {"SYNCLAB_BIN": str(folder)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(pid.exists)
        process.send_signal(number)
        assert process.wait(60) != 0
    assert not Path(f"/proc/{pid.read_text().strip()}").exists()
    assert list(load_run(tmp_path / "runs/latest").labs) == ["01_memcpy"]


def test_repeats_go_into_folders_of_their_own(synclab, programs, tmp_path):
    synclab("run", "5", "--repeat", 3, "--no-report", "--out", "run", SYNCLAB_BIN=programs())
    found = sorted(
        str(path.parent.relative_to(tmp_path)) for path in tmp_path.glob("run/**/*.json")
    )
    assert found == ["run", "run/repeats/2", "run/repeats/3"]


def test_no_gpu_exits_77_and_leaves_no_run(synclab, programs, tmp_path):
    done = synclab("run", SYNCLAB_BIN=programs(lab00="echo 'no usable GPU: why' >&2; exit 77"))
    assert done.returncode == 77
    assert done.stderr == "synclab: no usable GPU: why\n"
    assert not list((tmp_path / "runs").iterdir())


def test_with_no_labs_built_it_exits_77(synclab, tmp_path):
    assert synclab("run", SYNCLAB_BIN=tmp_path).returncode == 77


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "42"], "The labs are: 00_first_launch, 01_memcpy, "),
        (["run", "--quick", "--thorough"], "choose one"),
        (["run", "--fast"], "No such option"),
        (["run", "-q"], "No such option"),
        (["--fast"], "No such option"),
        (["walk"], "No such command"),
        (["run", "--resume"], "holds no run to resume"),
    ],
)
def test_bad_usage(synclab, arguments, words):
    done = synclab(*arguments)
    assert done.returncode == 2
    assert words in done.stderr


def test_the_device_goes_to_every_lab_and_its_refusal_comes_back(synclab, programs, tmp_path):
    folder = programs(lab02="echo '02_schedule_modes: there is no GPU 3' >&2; exit 2")
    synclab("run", "1", "--device", 1, "--no-report", "--out", "run", SYNCLAB_BIN=folder)
    assert "flags: --device=1" in (tmp_path / "run/01_memcpy.txt").read_text()
    done = synclab("run", "2", "--device", 3, "--out", "other", SYNCLAB_BIN=folder)
    assert done.returncode == 2
    assert done.stderr == "synclab: there is no GPU 3\n"
    assert not list((tmp_path / "other").iterdir())


def test_a_lesson_is_printed_without_its_markers(synclab):
    done = synclab("lesson", "2")
    assert "The one-line change" in done.stdout
    assert "<!--" not in done.stdout
    assert "labs/02_schedule_modes/README.md\n" in done.stdout


def test_no_progress_bar_is_written_into_a_notebook(synclab, programs):
    done = synclab("run", "1", "--no-report", SYNCLAB_BIN=programs(), FORCE_COLOR=1)
    assert done.returncode == 0
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize("encoding", ["ascii", "latin-1"])
@pytest.mark.parametrize("command", [["lesson", "2"], ["claims", "recorded/h100"]])
def test_a_terminal_need_not_be_utf_8(encoding, command):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    command = [sys.executable, "-m", "synclab", *command]
    assert b"BlockingSync" in subprocess.check_output(command, env=environment, timeout=120)
