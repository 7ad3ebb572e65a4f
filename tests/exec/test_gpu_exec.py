"""Real programs on a real GPU, with and without `synclab exec`."""

import subprocess
import sys
from pathlib import Path

import pytest

from synclab.exec.launcher import launcher
from synclab.paths import program
from synclab.results import load_lab


@pytest.fixture(autouse=True)
def _gpu(why_no_gpu):
    if why_no_gpu:
        pytest.skip(why_no_gpu)


def printed(*command):
    return subprocess.check_output(command, text=True, timeout=300)


@pytest.fixture(params=["static", "per_thread"])
def ordinary(request, toy):
    return toy.with_name(f"gpu_program_{request.param}")


def test_every_wait_that_spins_sleeps_instead(ordinary):
    plain = printed(ordinary, "waits")
    assert plain.count("spins") == 9
    assert printed(launcher(), ordinary, "waits") == plain.replace("spins", "sleeps")


def test_so_does_each_wait_of_a_program_that_links_the_driver(toy):
    if not (linked := toy.with_name("gpu_driver_program")).exists():
        pytest.skip("the toolkit has no driver library to link")
    plain = printed(linked)
    assert plain.count("spins") == 5
    assert printed(launcher(), linked) == plain.replace("spins", "sleeps")


@pytest.mark.parametrize("flags", ["0", "4"], ids=["auto", "blocking"])
def test_a_driver_that_is_opened_with_deepbind_sleeps(flags):
    code = f"""import ctypes as c, os, resource, sys
cuda = c.CDLL('libcuda.so.1', os.RTLD_DEEPBIND)
context, module, kernel = c.c_void_p(), c.c_void_p(), c.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxSetFlags_v2(0, {flags}) == 0
assert cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0) == cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuModuleLoadData(c.byref(module), sys.argv[1].encode()) == 0
assert cuda.cuModuleGetFunction(c.byref(kernel), module, b'spin') == 0
assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0
before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
assert cuda.cuCtxSynchronize() == 0
print(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - before)"""
    ptx = Path(__file__).with_name("gpu_driver_program.cpp").read_text().split('R"(')[1]
    assert int(printed(launcher(), sys.executable, "-c", code, ptx.split(')";')[0])) > 8


def test_a_query_loop_sleeps_only_on_request(ordinary):
    assert printed(launcher(), ordinary, "query_loop") == "query spins\n"
    assert printed(launcher(), "--slow-polling", ordinary, "query_loop") == "query sleeps\n"


def test_a_launch_that_is_told_to_block_sleeps(ordinary):
    command = ["env", "CUDA_LAUNCH_BLOCKING=1", ordinary, "launch"]
    assert printed(*command) == "launch spins\n"
    assert printed(launcher(), *command) == "launch sleeps\n"


@pytest.mark.parametrize("workload", ["flags", "fault", "captures", "host_and_children"])
def test_nothing_else_changes(ordinary, workload):
    assert printed(launcher(), ordinary, workload) == printed(ordinary, workload) != ""


def test_a_million_waits_from_eight_threads(toy):
    said = printed(launcher(), toy.with_name("gpu_program_static"), "million")
    print(said)
    _, early, _, growth = said.split()
    assert int(early) == 0
    assert int(growth) < 1 << 20


@pytest.mark.parametrize(
    ("lab", "cases"),
    [
        ("01_memcpy", "^(blocking|threshold|thread_a)"),
        ("03_event_timing", "^record"),
        ("05_launch_overhead", "^(returns|depth)"),
        ("06_hidden_syncs", "^(census|races)"),
    ],
)
def test_the_labs_gate_and_race_answers_are_the_same(tmp_path, lab, cases):
    def answers(*start):
        out = tmp_path / f"{len(start)}.json"
        printed(
            *start, program(lab), "--quick", f"--benchmark_filter={cases}", f"--benchmark_out={out}"
        )
        proved = ("blocked", "control_blocked", "wrong", "blocks_from_kib", "queued")
        found = load_lab(out).cases.items()
        return {(name, key): case.metrics.get(key) for name, case in found for key in proved}

    plain = answers()
    assert any(plain.values())
    assert answers(launcher()) == plain
