"""The whole command, with the real library on a stand-in for the driver."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.corpus
SOURCE = Path(__file__).with_name("scenarios.cpp")


def marked_lines():
    marks = {}
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if found := re.match(r"SCENARIO\((\w+)\)", line):
            name = found[1]
        elif line.endswith("// RACE"):
            marks.setdefault(name, []).append(number)
    return marks


MARKS = marked_lines()


def lines_of(races):
    return [[race["first"]["line"], race["second"]["line"]] for race in races]


def reasons(ran):
    return [gap["reason"] for gap in ran.report["not_seen"]]


@pytest.mark.parametrize("name", MARKS)
def test_a_race_is_found_at_its_two_lines_and_not_once_it_is_fixed(races, name):
    racy, fixed = races(name), races(name, "fixed")
    assert (racy.status, racy.printed) == (1, "ok\n"), racy.screen
    assert lines_of(racy.report["races"]) == [MARKS[name]]
    assert (fixed.status, fixed.printed, fixed.report["races"]) == (0, "ok\n", []), fixed.screen
    assert reasons(fixed) == ["host_function"] * (name == "host_function")
    assert fixed.last_line.startswith("Clean") == (name != "host_function")


def test_a_pair_of_lines_is_one_report_with_its_streams_buffer_fix_and_order(races):
    ran = races("missing_event")
    (race,) = ran.report["races"]
    first, second = MARKS["missing_event"]
    assert race["count"] == 3
    assert (race["first"]["work"], race["first"]["use"]) == ("produce", "write")
    assert race["second"]["site"] == f"scenarios.cpp:{second}"
    assert race["second"]["callers"][0].endswith("in main")
    assert race["buffer"].startswith("It is at byte 99,999 of 1,048,576 bytes of device memory")
    assert "cudaStreamWaitEvent in stream 2" in race["fix"]
    assert [(step["stream"], step["what"], step["races"]) for step in race["order"]][:2] == [
        ("stream 1", "produce: write", True),
        ("stream 2", "consume: read", True),
    ]
    assert f"scenarios.cpp:{first}" in (ran.folder / "index.html").read_text()
    assert sorted(file.name for file in ran.folder.iterdir()) == ["index.html", "races.json"]


def test_a_race_is_counted_once_each_time_that_both_lines_run(races):
    assert [race["count"] for race in races("sweep_of_a_download").report["races"]] == [3]


@pytest.mark.parametrize("name", ["flag_from_a_kernel", "flag_for_the_host"])
def test_order_by_a_flag_is_no_race_and_is_not_called_clean(races, name):
    ran = races(name)
    assert (ran.status, ran.report["races"], reasons(ran)) == (0, [], ["flag"])
    assert "clean" not in ran.last_line.lower()


def test_a_reused_footprint_is_named_once_other_work_overlaps_it(races):
    ran = races("after_many_repeats")
    assert ran.report["repeats"] == 500
    assert reasons(ran) == ["repeat"]


@pytest.mark.parametrize("name", ["own_handler_and_masks", "many_streams", "busy_neighbour"])
def test_the_program_behaves_as_without_it(races, name):
    ran = races(name)
    assert (ran.status, ran.printed) == (0, "ok\n")
    assert ran.last_line.startswith("Clean")


@pytest.mark.parametrize(
    ("name", "found", "unseen"),
    [
        ("two_lines_on_one_page", 2, []),
        ("wide_store", 0, ["which_bytes"]),
        ("read_that_was_under_way", 1, ["host_edges"]),
        ("semaphore_on_the_page", 0, ["host_edges"]),
        ("flag_from_a_handler", 0, ["host_edges"]),
        ("out_of_descriptors", 0, ["cut_short"]),
    ],
)
def test_what_the_host_does_is_judged_or_named(races, name, found, unseen):
    ran = races(name)
    assert (ran.printed, len(ran.report["races"]), reasons(ran)) == ("ok\n", found, unseen)


def test_a_worker_that_outlasts_the_command_is_named(races, stand_in):
    script = '"$0" query fixed; sleep 6 >/dev/null 2>&1 &'
    assert reasons(races(command=["sh", "-c", script, stand_in / "scenarios"])) == ["cut_short"]


def test_a_crash_keeps_its_status(races):
    ran = races("crashes")
    assert ran.status == 128 + signal.SIGSEGV
    assert ran.last_line.endswith("but the command ended with status 139.")


def test_a_process_that_leaves_without_exit_is_checked_to_its_end(races):
    ran = races("leaves_at_once")
    assert (ran.status, ran.report["status"], reasons(ran)) == (1, 3, [])


def test_a_killed_process_is_not_called_clean(races):
    ran = races("is_killed")
    assert (ran.status, reasons(ran)) == (128 + signal.SIGKILL, ["cut_short"])


def test_a_kill_of_everything_leaves_what_was_found(races, stand_in, environment, tmp_path):
    races("query")  # Builds the library.
    command = ["races", "--out", tmp_path / "long", "--", stand_in / "scenarios", "never_ends"]
    file, deadline = tmp_path / "long/races.json", time.monotonic() + 50
    with subprocess.Popen(
        [sys.executable, "-m", "synclab", *command], env=environment, start_new_session=True
    ) as process:
        while time.monotonic() < deadline and not (file.exists() and '"first"' in file.read_text()):
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGKILL)
    report = json.loads(file.read_text())
    assert (lines_of(report["races"]), report["status"]) == ([MARKS["missing_event"]], None)


def test_the_processes_of_a_command_make_one_report(races, stand_in):
    ran = races(
        command=[
            "sh",
            "-c",
            '"$0" missing_event & "$0" missing_event; wait',
            stand_in / "scenarios",
        ]
    )
    assert (ran.report["processes"], [race["count"] for race in ran.report["races"]]) == (2, [6])


@pytest.mark.parametrize("place", [str(MARKS["query"][1]), "query"])
def test_an_accepted_race_is_counted_and_fails_nothing(races, tmp_path, place):
    (tmp_path / "known").write_text(f"# Looked into.\nscenarios.cpp:{place}\n")
    ran = races("query", options=["--accept", tmp_path / "known"])
    assert (ran.status, ran.report["races"]) == (0, [])
    assert lines_of(ran.report["accepted"]) == [MARKS["query"]]
    assert ran.last_line.endswith("besides 1 accepted.")


def test_what_was_not_checked_has_status_2(races, stand_in):
    assert races(command=["true"]).status == 2
    assert races(command=["sh", "-c", "exit 5"]).status == 5
    refused = races("query", STAND_IN_REFUSES="1")
    assert (refused.status, refused.printed) == (2, "ok\n")
    assert refused.last_line.startswith("Not checked")


def test_without_the_guard_the_host_is_named_as_not_seen(races, stand_in):
    ran = races(command=["env", "-u", "LD_PRELOAD", stand_in / "scenarios", "refill"])
    assert (ran.status, reasons(ran)) == (0, ["host"])


@pytest.mark.parametrize(
    ("launcher", "found", "unseen"),
    [
        ({"OMPI_COMM_WORLD_SIZE": "1", "PMIX_RANK": "0"}, 1, []),
        ({"OMPI_COMM_WORLD_SIZE": "2"}, 0, ["host"]),
        ({"PMIX_RANK": "0"}, 0, ["host"]),
    ],
)
def test_no_page_is_protected_that_an_unchecked_rank_may_copy(races, launcher, found, unseen):
    ran = races("refill", **launcher)
    assert (len(ran.report["races"]), reasons(ran)) == (found, unseen)


def test_ucx_copies_no_pages_directly_unless_the_user_chose_its_modules(races):
    command = ["printenv", "UCX_MODULES"]
    assert races(command=command).printed == "^cma,xpmem\n"
    assert races(command=command, UCX_MODULES="ib").printed == "ib\n"


def test_a_python_program_gets_its_own_lines_and_keeps_its_crash_handler(races, tmp_path):
    (program := tmp_path / "refill.py").write_text(
        "import ctypes as c, faulthandler\n"
        "cuda, host, device = c.CDLL('libcuda.so.1'), c.c_void_p(), c.c_void_p()\n"
        "cuda.cuInit(0), faulthandler.enable()\n"
        "cuda.cuMemHostAlloc(c.byref(host), 64, 0), cuda.cuMemAlloc_v2(c.byref(device), 64)\n"
        "def upload():\n"
        "    cuda.cuMemcpyAsync(device, host, 64, None)\n"
        "upload()\n"
        "c.memset(host, 1, 64)\n"
        "import time; time.sleep(1); c.string_at(0)\n"
    )
    ran = races(command=[sys.executable, program])
    assert lines_of(ran.report["races"]) == [[6, 8]]
    assert ran.report["races"][0]["first"]["callers"] == [f"{program}:7 in <module>"]
    assert "Fatal Python error: Segmentation fault" in ran.screen
    assert ran.report["status"] == 128 + signal.SIGSEGV


# As on a GPU, where the GPU-less runtime refuses a source and nvcc builds the scenarios.
TRY = """
import shutil, sys
from synclab.cli import main, try_
program = sys.argv.pop(1)
try_.has_gpu = lambda *_: True
try_.build_for_gpu = lambda _, __, target: shutil.copy(program, target)
try_.why_no_order = lambda *_: "it needs a GPU."
main.main()
"""


@pytest.mark.parametrize(
    ("scenario", "status", "words"),
    [
        ("query", 1, "Failed: 1 race in 2 kernels"),
        ("query fixed", 0, "Not checked: faults inside a kernel."),
        ("host_function fixed", 2, "1 thing could not be seen"),
        ("crashes", 1, "ended by a signal"),
    ],
)
def test_try_hands_over_what_it_cannot_run(
    stand_in, environment, tmp_path, scenario, status, words
):
    command = [sys.executable, "-c", TRY, stand_in / "scenarios", "try", SOURCE, "--out", tmp_path]
    done = subprocess.run(
        [*command, "--", *scenario.split()],
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (done.returncode, words in done.stderr.splitlines()[-1]) == (status, True), done.stderr
    assert "<title>Races in scenarios.cpp" in (tmp_path / "index.html").read_text()
