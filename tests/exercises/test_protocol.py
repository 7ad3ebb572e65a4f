"""How a program ends, whatever its answer does. EXERCISE_BIN names the folder of the programs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(os.environ.get("EXERCISE_BIN", ""))
pytestmark = pytest.mark.usefixtures("toy")


@pytest.fixture
def run(tmp_path):
    def run(name, *arguments, **environment):
        file = tmp_path / "result.json"
        command = [BIN / f"{name}_gpuless", "--result", file, *arguments]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=60, env=environment, cwd=tmp_path
        )
        return done, json.loads(file.read_text()) if file.exists() else None

    return run


def tally(folder, *arguments):
    command = [sys.executable, Path(__file__).with_name("tally.py"), folder, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_a_result_names_its_exercise_runtime_and_seed(run):
    done, result = run("01_timer", "--seed", str(2**64 - 1))
    assert done.returncode == 1
    assert result.pop("seen") in done.stdout
    assert result == {
        "exercise": "01_timer",
        "runtime": "gpu-less",
        "seed": 2**64 - 1,
        "verdict": "fail",
        "check": "waits",
        "lesson": "03_event_timing",
        "key": "",  # Only a grader gives the program keys.
        "text": "fixed",
    }


def test_the_seed_decides_the_inputs(run):
    seen = [run("03_pageable_copy_cheat_nothing", "--seed", seed)[1]["seen"] for seed in "778"]
    assert len({text.split(" was ")[0] for text in seen}) == 2


@pytest.mark.parametrize(
    "arguments", ["--seed", "--seed -1", f"--seed {2**64}", "--seed 1x", "-h 1"]
)
def test_bad_usage(run, arguments):
    done, result = run("01_timer", *arguments.split())
    assert done.returncode == 2
    assert result is None
    assert done.stderr.startswith("Usage:")


def test_a_result_that_cannot_be_written_is_no_pass(run):
    done, _ = run("01_timer_solution", "--result", "missing/result.json")
    assert done.returncode == 2
    assert "missing/result.json" in done.stderr


def test_synchronous_launches_are_inconclusive(run):
    done, result = run("01_timer", CUDA_LAUNCH_BLOCKING="1")
    assert done.returncode == 3
    assert result["verdict"] == "inconclusive"
    assert "CUDA_LAUNCH_BLOCKING" in result["seen"]


@pytest.mark.parametrize(
    ("way", "status", "check", "seen"),
    [
        ("hang", 1, "hangs", "had not returned"),
        ("throw", 1, "exception", '"a\\b"\n?[2J? %s\nIt last called CUDA at unruly_answer.cpp:'),
        ("error", 1, "cuda_error", "cudaSetDevice(99) returned cudaErrorInvalidDevice"),
        ("nan", 1, "reading", "returned nan ms"),
        ("unsupported", 4, "unsupported", "cudaEventCreateWithFlags with cudaEventInterprocess"),
    ],
)
def test_an_unruly_answer_gets_a_clear_result(run, way, status, check, seen):
    done, result = run("unruly", UNRULY=way)
    assert done.returncode == status
    assert result["check"] == check
    assert seen in result["seen"]


def test_the_host_cannot_read_device_memory(run):
    done, result = run("unruly", UNRULY="device_pointer")
    assert done.returncode == 1
    assert result["check"] == "host_reads_device"
    assert "unruly_answer.cpp:" in result["seen"]


def test_the_tally_reports_a_wrong_verdict(tmp_path):
    shutil.copy(BIN / "01_timer_gpuless", tmp_path / "01_timer_solution_gpuless")
    done = tally(tmp_path, "--only", "01_timer_solution", "--runs", "2")
    assert done.returncode == 1
    assert "'fail waits' for 'pass' in 2 of 2\n  seed 1: Your function returned" in done.stdout


def test_a_tally_that_is_cut_short_says_so():
    done = tally(BIN, "--only", "01_timer_solution", "--runs", "1000", "--seconds", "0.5")
    assert done.returncode == 1
    assert " of 1000 runs" in done.stdout
