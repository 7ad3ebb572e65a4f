"""Faults inside a kernel, and the right kernels that resemble them."""

import pytest
from kernel_cases import NAMES, build_all, check_faulty, check_right, run_gpu_less

from synclab.toolchain.compilers import find_toolchain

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
