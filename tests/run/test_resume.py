"""Nothing is lost: kills, a full disk, failed labs, and two runs at once."""

import errno
import multiprocessing
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from stand_ins import COPY_RECORDED, is_gone, on_machine, wait_for

from synclab import files
from synclab.paths import RECORDED
from synclab.results.conditions import warnings
from synclab.results.loading import load_run
from synclab.run import suite
from synclab.run.plan import Plan

LABS = ["03_event_timing", "05_launch_overhead", "06_hidden_syncs"]


def results_in(folder):
    """Which file each result is, so that one that was measured again shows."""
    found = [*folder.glob("0*.json"), *folder.glob("repeats/*/0*.json")]
    return {path: path.stat().st_mtime_ns for path in found}


@pytest.mark.corpus
def test_kills_at_20_random_moments_lose_no_finished_lab(programs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Each lab has a child that keeps writing into its folder.
    scribble = 'while :; do : > "$(dirname "$out")/late$((n += 1))"; sleep 0.005; done &'
    monkeypatch.setenv("SYNCLAB_BIN", str(programs(f"{COPY_RECORDED}{scribble} sleep 0.01")))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["synclab.run.suite"])
    plan, moments = Plan(LABS[1:], [], 2), random.Random(7)
    recorded = load_run(RECORDED / "h100")
    kills = 0
    while kills < 20:
        folder = tmp_path / str(time.monotonic_ns())
        process = context.Process(target=suite.measure, args=(folder, plan, 60, False))
        process.start()
        wait_for(folder.exists)
        time.sleep(moments.uniform(0, 0.3))
        process.kill()
        process.join(60)
        kills += process.exitcode != 0

        kept = results_in(folder)
        suite.finish(folder, plan, True, 60, False)
        assert kept.items() <= results_in(folder).items()
        assert len(results_in(folder)) == 4
        run = load_run(folder)
        assert run.labs == {lab: recorded.labs[lab] for lab in plan.labs}
        assert not run.unfinished


@pytest.fixture
def stuck(programs, tmp_path):
    """A run whose second lab is under way, and that lab's process number."""
    pid = tmp_path / "pid"
    folder = programs(lab05=f"echo $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 100")
    command = [sys.executable, "-m", "synclab", "run", "3", "5", "6", "--quick"]
    environment = os.environ | {"SYNCLAB_BIN": str(folder)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        try:
            wait_for(pid.exists)
            yield process, pid.read_text().strip()
        finally:
            process.kill()


def test_a_run_keeps_others_out_until_it_is_killed(synclab, programs, stuck, tmp_path):
    process, lab = stuck
    folder, latest = programs(), tmp_path / "runs/latest"
    for arguments in (["--resume"], ["--out", latest]):
        done = synclab("run", *arguments, SYNCLAB_BIN=folder)
        assert done.returncode == 2
        assert "another synclab is running" in done.stderr

    process.kill()
    wait_for(lambda: is_gone(lab))
    assert list(load_run(latest).labs) == LABS[:1]
    assert "--resume" in warnings(load_run(latest))[0]

    done = synclab("run", "--resume", "--thorough", SYNCLAB_BIN=folder)
    assert f"was begun as: {' '.join(LABS)} --quick" in done.stderr
    done = synclab("run", "--resume", "--no-report", SYNCLAB_BIN=folder)
    assert "2 of 3 labs are left" in done.stdout
    assert "flags: --quick" in (latest / "06_hidden_syncs.txt").read_text()
    assert not list(latest.glob(".*"))
    assert synclab("run", "--resume").stdout.startswith("Nothing to resume")


def test_a_failed_lab_is_run_again_but_not_on_another_machine(synclab, programs, tmp_path):
    run = ["run", "--resume", "--no-report", "--out", "run"]
    done = synclab(*run, "3", "5", SYNCLAB_BIN=programs(lab05=COPY_RECORDED + "exit 1"))
    assert done.returncode == 1
    assert "synclab run --resume --out run" in done.stderr
    before = results_in(tmp_path / "run")

    done = synclab(*run, SYNCLAB_BIN=programs(lab05=on_machine(gpu_name="Tesla T4")))
    assert done.returncode == 2
    assert "and here it is Tesla T4" in done.stderr
    assert results_in(tmp_path / "run") == before

    assert synclab(*run, SYNCLAB_BIN=programs(lab03="exit 9")).returncode == 0
    assert warnings(load_run(tmp_path / "run")) == []


def test_a_plain_resume_finds_a_run_elsewhere_that_has_no_result_yet(synclab, programs, tmp_path):
    synclab(
        "run",
        "5",
        "--out",
        "far/away",
        SYNCLAB_BIN=programs(lab05="kill -KILL $(cut -d ' ' -f 4 /proc/$PPID/stat)"),
    )
    synclab("run", "--resume", "--no-report", SYNCLAB_BIN=programs())
    assert list(load_run(tmp_path / "far/away").labs) == ["05_launch_overhead"]


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path):
    page = tmp_path / "index.html"
    page.write_text("whole")

    def write_half():
        with files.atomic_write(page) as draft:
            draft.write_text("ha")
            Path("/dev/full").write_text("lf")

    with pytest.raises(OSError, match=r"index\.html") as error:
        write_half()
    assert error.value.errno == errno.ENOSPC
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]
