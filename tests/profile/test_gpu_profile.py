"""`synclab profile` with the real CUPTI."""

import json
import subprocess

import pytest


@pytest.mark.parametrize("workload", ["flags", "fault", "captures", "host_and_children"])
def test_a_program_behaves_as_without_it_and_is_recorded(
    why_no_gpu, toy, synclab, tmp_path, workload
):
    if why_no_gpu:
        pytest.skip(why_no_gpu)
    command = [toy.with_name("gpu_program_static"), workload]
    done = synclab("profile", "--out", "out", "--", *command)
    assert done.returncode == 0, done.stderr
    assert done.stdout == subprocess.check_output(command, text=True, timeout=60)
    if "CUPTI was not found" in done.stderr:
        pytest.skip("there is no CUPTI")
    assert json.loads((tmp_path / "out/profile.json").read_text())["uses_cuda"]


def test_a_kernels_fault_is_the_first_finding(why_no_gpu, toy, synclab, tmp_path):
    if why_no_gpu:
        pytest.skip(why_no_gpu)
    done = synclab("profile", "--out", "out", "--", toy.with_name("gpu_program_static"), "fault")
    if "CUPTI was not found" in done.stderr:
        pytest.skip("there is no CUPTI")
    findings = json.loads((tmp_path / "out/profile.json").read_text())["findings"]
    assert findings[0]["kind"] == "failed_kernel"


def test_graphs_of_every_kind_run_right_and_are_traced_whole(why_no_gpu, toy, synclab, tmp_path):
    if why_no_gpu or not (program := toy.with_name("gpu_graphs")).exists():
        pytest.skip(why_no_gpu or "it needs CUDA 13 and its CUPTI")
    done = synclab("profile", "--out", "out", "--", program)
    assert done.returncode == 0, done.stderr
    assert done.stdout == f"{sum(range(5, 1505, 5))}\n" * 4
    windows = json.loads((tmp_path / "out/profile.json").read_text())["timeline"]
    assert sum("[graph]" in [span[2] for span in window["spans"]] for window in windows) >= 2
