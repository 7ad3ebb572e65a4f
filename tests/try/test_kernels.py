"""Faults inside a kernel, and the right kernels that resemble them."""

import os
import random
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
from kernel_cases import NAMES, build_all, check_faulty, check_right, run_gpu_less

from synclab.toolchain.compilers import find_toolchain
from synclab.try_.build import Program, build_gpu_less
from synclab.try_.outcome import Outcome

pytestmark = pytest.mark.usefixtures("built_once")


# One test checks many programs, so that each of pytest's workers does not compile them again.
def check_each(check):
    failures = []
    for name in NAMES:
        try:
            check(name)
        except AssertionError as error:
            failures.append(f"{name}: {error}")
    assert not failures, "\n".join(failures)


@pytest.fixture(params=[1, pytest.param(10, marks=pytest.mark.corpus)])
def runs(request):
    return request.param


def test_each_fault_is_reported_with_its_lines_in_the_same_words_every_time(runs, tmp_path):
    executable = build_all(tmp_path, False, find_toolchain())

    def check(name):
        outcomes = [run_gpu_less(executable, name, tmp_path / "report")[1] for _ in range(runs)]
        for outcome in outcomes:
            check_faulty(name, outcome)
            # Between streams, either side of a race may come first.
            assert name.startswith("race") or outcome.problems == outcomes[0].problems

    check_each(check)


def test_each_right_kernel_is_clean(runs, tmp_path):
    executable = build_all(tmp_path, True, find_toolchain())

    def check(name):
        for _ in range(runs):
            check_right(*run_gpu_less(executable, name, tmp_path / "report"))

    check_each(check)


def has_race(steps):
    """A plain account of the order within a kernel, over every pair of steps."""
    for (i, one), (j, other) in combinations(enumerate(steps), 2):
        kinds = {one[0], other[0]}
        if kinds & {"B", "W"} or kinds in ({"r"}, {"a"}) or one[3] != other[3]:
            continue
        between = {step[0] for step in steps[i:j]}
        if one[1] != other[1]:
            ordered = one[3] >= 4  # Each block has its own shared memory.
        else:
            same_warp = one[2] // 32 == other[2] // 32
            ordered = one[2] == other[2] or "B" in between or (same_warp and "W" in between)
        if not ordered:
            return True
    return False


def random_steps(chance):
    """Steps with no race, to which one more is added that may make one."""

    def step():
        block, thread = int(chance.random() < 0.15), chance.choice([0, 1, 2, 32, 33])
        return (chance.choice("rrrwwaBW"), block, thread, chance.choice([0, 4]))

    steps = []
    while len(steps) < 14:
        if not has_race(longer := [*steps, step()]):
            steps = longer
    steps.insert(chance.randrange(len(steps) + 1), step())
    return steps


def test_random_kernels_race_when_a_plain_account_says_so(tmp_path):
    program = Program([Path(__file__).with_name("scripted_kernel.cu")], [])
    build_gpu_less(program, find_toolchain(), tmp_path / "program")
    scripts = [random_steps(random.Random(seed)) for seed in range(120)]
    assert 20 < sum(map(has_race, scripts)) < 100
    for number, steps in enumerate(scripts):
        report = tmp_path / f"{number}.jsonl"
        subprocess.run(
            [tmp_path / "program"],
            input="\n".join(" ".join(map(str, step)) for step in steps).encode(),
            env=os.environ | {"SYNCLAB_REPORT": str(report)},
            timeout=120,
            check=True,
        )
        assert bool(Outcome.read(report, 0).problems) == has_race(steps), steps
