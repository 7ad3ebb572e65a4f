"""Answers as students write them. A wrong one's feedback must name each line marked FAULT."""

import threading
from pathlib import Path

import pytest
from partial_credit import SAMPLES, due, listed_failures, name_of

from synclab import paths
from synclab.course.definition.exercises import choose
from synclab.course.judging.grader import Grader, with_order
from synclab.course.judging.marks import Mark
from synclab.course.judging.prebuilt import prepare
from synclab.course.judging.proof import failed_parts
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS

ANSWERS = sorted(Path(__file__).parent.glob("answers/*/*.cu"))
pytestmark = pytest.mark.usefixtures("toy", "built_once")


def judge(exercise, source):
    (prebuilt,) = prepare(choose(paths.EXERCISES, [exercise]), GPU_LESS, find_toolchain())
    return Grader(prebuilt, 1, threading.Event()).judge(source.encode(), ".cu")


@pytest.mark.parametrize("file", ANSWERS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_an_answer_gets_its_mark(file):
    mark = judge(file.parent.name, file.read_text())
    assert mark.verdict == ("pass" if file.name.startswith("right") else "fail"), mark
    assert mark.check not in ("compile", "crash"), mark
    assert failed_parts(mark) == listed_failures(file), mark
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if line.endswith("// FAULT"):
            assert f"{file.parent.name}.cu:{number}" in mark.seen


@pytest.mark.parametrize("name", ["wrong_batches_of_128", "wrong_one_block"])
def test_no_seed_draws_an_input_small_enough_to_hide_a_fault(name, tmp_path):
    (file,) = (file for file in ANSWERS if file.stem == name)
    (prebuilt,) = prepare(choose(paths.EXERCISES, [file.parent.name]), GPU_LESS, find_toolchain())
    graders = [Grader(prebuilt, seed, threading.Event()) for seed in range(8)]
    assert graders[0].build(file.read_bytes(), tmp_path, ".cu") is None
    for mark in (grader.run_every_part(tmp_path) for grader in graders):
        assert (mark.verdict, failed_parts(mark)) == ("fail", listed_failures(file))


@pytest.mark.parametrize("sample", SAMPLES, ids=name_of)
def test_partial_credit_is_what_is_due(sample):
    mark = judge(sample.exercise.name, sample.file.read_text())
    assert mark.parts == due(sample), mark
    assert mark.check != "crash", mark


FAULTS = ["sleeps", "dark", "frames", "preview", "brightest", "log"]  # In the program's order.


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_capstone_fails_its_own_check_and_no_other(fault):
    starter, mended = (
        (paths.EXERCISES / "15_capstone" / name).read_text().split("\n\n")
        for name in ("15_capstone.cu", "instructor/solution.cu")
    )
    faulty = [i for i, (old, new) in enumerate(zip(starter, mended, strict=True)) if old != new]
    at = dict(zip(FAULTS, faulty, strict=True))[fault]
    starter[at], mended[at] = mended[at], starter[at]
    assert failed_parts(judge("15", "\n\n".join(mended))) == [fault]
    assert set(failed_parts(judge("15", "\n\n".join(starter)))) == set(FAULTS) - {fault}


def test_each_failed_check_ends_at_its_own_lesson():
    said = judge("15", (paths.EXERCISES / "15_capstone/15_capstone.cu").read_text()).explain()
    assert "frames: Race between stream 1 and the host." in said
    assert "The lesson that explains sleeps: synclab lesson 02_schedule_modes" in said
    assert "The lesson that explains dark, frames, " in said


def solution(exercise):
    return (paths.EXERCISES / exercise / "instructor/solution.cpp").read_text()


def test_a_wait_that_is_seen_but_not_promised_costs_no_mark():
    source = solution("10_shared_buffer").replace("CUDA_CHECK(cudaDeviceSynchronize());", "")
    mark = judge("10", source)
    assert mark.passed
    assert "A warning, which costs no mark" in mark.seen


def test_what_the_runtime_lacks_is_named_with_its_line():
    mark = judge("1", "\n#include <cublas_v2.h>\n" + solution("01_timer"))
    assert mark.verdict == "unsupported"
    assert mark.seen.startswith("01_timer.cu:2: the GPU-less runtime does not have cuBLAS")


def test_a_compile_error_in_a_kernel_names_the_students_line():
    mark = judge("1", solution("01_timer") + "#line 70\n__global__ void k() {\n  nonsense;\n}\n")
    assert (mark.check, "01_timer.cu:71:" in mark.output) == ("compile", True)


@pytest.mark.parametrize(
    ("on_gpu", "order", "verdict", "seen"),
    [
        ("pass ", "fail race", "fail", "gpu-less"),
        ("fail values", "fail race", "fail", "gpu-less"),
        ("fail values", "pass ", "fail", "gpu"),
        ("pass ", "inconclusive threads", "inconclusive", "gpu-less"),
        ("inconclusive gpu", "pass ", "inconclusive", "gpu"),
        ("pass ", "unsupported link", "pass", "gpu\nIt was not checked for order. gpu-less"),
        ("pass ", "fail hangs", "pass", "gpu\nIt was not checked for order. gpu-less"),
    ],
)
def test_on_a_gpu_both_runs_have_their_say(on_gpu, order, verdict, seen):
    mark = with_order(
        Mark("01_x", "gpu", *on_gpu.split(" "), "gpu"),
        Mark("01_x", "gpu-less", *order.split(" "), "gpu-less"),
    )
    assert (mark.runtime, mark.verdict, mark.seen) == ("gpu", verdict, seen)
