"""Real programs on a real GPU, with and without `synclab exec`."""

import subprocess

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


def test_a_query_loop_sleeps_only_on_request(ordinary):
    assert printed(launcher(), ordinary, "query_loop") == "query spins\n"
    assert printed(launcher(), "--slow-polling", ordinary, "query_loop") == "query sleeps\n"


def test_a_launch_that_is_told_to_block_sleeps(ordinary):
    command = ["env", "CUDA_LAUNCH_BLOCKING=1", ordinary, "launch"]
    assert printed(*command) == "launch spins\n"
    assert printed(launcher(), *command) == "launch sleeps\n"


@pytest.mark.parametrize("scene", ["flags", "fault", "captures", "host_and_children"])
def test_nothing_else_changes(ordinary, scene):
    assert printed(launcher(), ordinary, scene) == printed(ordinary, scene) != ""


def test_a_million_waits_from_eight_threads(toy):
    said = printed(launcher(), toy.with_name("gpu_program_static"), "million")
    print(said)
    _, early, _, growth = said.split()
    assert (int(early), int(growth) < 1 << 20) == (0, True)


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
