"""The real labs, on a real GPU."""

import re
import subprocess
import sys

import pytest

from synclab.catalog.registry import labs
from synclab.claims.verdicts import judge_all
from synclab.draw import traces
from synclab.paths import RECIPES, RECORDED
from synclab.results.loading import load_run
from synclab.run import programs

LABS = [name for name in labs() if name[0].isdigit()]


@pytest.fixture(scope="module", autouse=True)
def _gpu(why_no_gpu):
    if why_no_gpu:
        pytest.skip(why_no_gpu)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    outcomes = [programs.run_lab(lab, folder, ["--quick"], 300, lambda _: None) for lab in LABS]
    print(*(f"{outcome.lab}: {outcome.seconds:.1f} s" for outcome in outcomes), sep="\n")
    assert [outcome for outcome in outcomes if outcome.failure] == []
    return load_run(folder)


def test_each_lab_prints_its_question_and_fits_100_columns(run):
    for lab in LABS:
        text = (run.path / f"{lab}.txt").read_text()
        assert " ".join(text.split()).startswith(f"{lab}: {labs()[lab].question} GPU: ")
        assert max(map(len, text.splitlines())) <= 100, lab


def test_each_lab_records_only_what_it_lists(run):
    for lab in load_run(RECORDED / "h100").labs.keys() & LABS:
        command = [*programs.command_of(lab), "--quick", "--list"]
        lines = subprocess.check_output(command, text=True, timeout=60).splitlines()
        listed = {line.partition("/")[0].split()[0]: line.split()[1:] for line in lines}
        for case in run.lab(lab).cases.values():
            assert set(case.metrics) <= set(listed[case.experiment]), case.name


def test_what_cuda_promises_holds(run):
    verdicts = {found.claim.id: found.verdict for found in judge_all(run)}
    assert {verdicts[claim] for claim in ("A1", "A4", "A5", "C4", "E7")} == {"holds"}
    assert {verdicts[claim] for claim in ("A2", "B9", "D2")} == {"fails"}


def test_every_race_is_lost_and_every_fix_works(run):
    races = run.lab("06_hidden_syncs").find("races")
    assert [case["wrong"].value for case in races] == [100, 0] * 4


def test_timelines_keep_cause_before_effect(run):
    assert len(traces.with_timelines(run)) >= 14
    assert traces.disorder_warnings(run) == []


def test_synchronous_launches_give_no_verdict(synclab, tmp_path):
    done = synclab("run", "5", "--quick", "--no-report", "--out", "run", CUDA_LAUNCH_BLOCKING=1)
    assert done.returncode == 0, done.stdout
    judged = [v for v in judge_all(load_run(tmp_path / "run")) if v.verdict != "untested"]
    assert [(v.verdict, "synchronous" in v.why) for v in judged] == [("inconclusive", True)] * 5


def test_the_doctor_examines_the_chosen_gpu_and_lists_the_others(synclab):
    done = synclab("doctor", "--device", 0, CUDA_LAUNCH_BLOCKING=1)
    assert done.returncode == 1
    assert re.search(r"PROBLEM +Launches", done.stdout)
    done = synclab("doctor", "--device", 99)
    assert done.returncode == 2
    assert "The choices for --device are: 0 (" in done.stderr


def test_the_minimal_programs_run(minimal_programs):
    for name, program in minimal_programs.items():
        done = subprocess.run([program], capture_output=True, text=True, timeout=60)
        print(name, done.stdout, sep="\n")
        assert done.returncode == 0
        assert done.stderr == ""
        if name == "08_wait_for_any":
            assert re.findall(r"stream (\d)", done.stdout) == ["2", "1", "0"]


def test_only_the_launch_that_loads_a_module_waits(run):
    def waits(call):
        cases = run.lab("06_hidden_syncs").find("census", call=call, busy="non_blocking")
        return {case["blocked"].value for case in cases}

    if "EAGER" not in run.machine["cuda_variables"]:
        assert waits("first_launch") == {1}
    assert waits("loaded_module_launch") == waits("later_launch") == {0}


@pytest.mark.parametrize(("before", "status"), [("set_wait_mode('blocking')", 1), ("", 0)])
def test_the_recipe_works_after_a_fork_and_not_before_one(before, status):
    code = f"""import os; from cuda_wait_mode import set_wait_mode; {before}
if os.fork():
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
set_wait_mode('blocking')"""
    done = subprocess.run([sys.executable, "-c", code], cwd=RECIPES, timeout=60)
    assert done.returncode == status


def test_lazy_loading_hangs_a_kernel_that_waits_for_another_and_eager_does_not(run):
    cases = run.lab("06_hidden_syncs").find("loading")
    assert {c.params["loading"]: c["hung"].value for c in cases} == {"lazy": 1, "eager": 0}


def test_a_slow_host_function_does_not_hold_up_another_streams_kernel(run):
    assert min(run.lab("10_host_threads").case("behind", work="kernel")["held_up"].values) == 0
