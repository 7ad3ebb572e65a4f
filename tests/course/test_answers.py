"""Answers as students write them. A wrong one's feedback must name each line marked FAULT.

An answer is a whole file, or a .diff from its exercise's solution.
"""

import threading
from pathlib import Path

import pytest
from partial_credit import SAMPLES, due, listed_failures, name_of
from small_diffs import edited

from synclab import paths
from synclab.course.definition.exercises import Exercise
from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import prepare
from synclab.course.judging.proof import failed_parts
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS

pytestmark = pytest.mark.usefixtures("can_compile")
ANSWERS = {
    f"{file.parent.name}/{file.stem}": file for file in Path(__file__).parent.glob("answers/*/*")
}
QUICK = [  # The others are the corpus.
    "04_early_read/right_shuffles_into_scratch",
    "04_early_read/wrong_sleeps_for_the_copy",
    "17_lost_updates/solution",
    "17_lost_updates/wrong_never_clears",
]


def case(value, name):
    return pytest.param(value, id=name, marks=[] if name in QUICK else pytest.mark.corpus)


def grader_of(exercise, seed=1):
    (prebuilt,) = prepare([Exercise(paths.EXERCISES / exercise)], GPU_LESS, find_toolchain())
    return Grader(prebuilt, seed, threading.Event())


def judge(exercise, source):
    return grader_of(exercise).judge(source.encode(), ".cu")


def solution(exercise):
    (file,) = (paths.EXERCISES / exercise / "instructor").glob("solution.*")
    return file.read_text()


def source_of(file):
    text = file.read_text()
    return edited(solution(file.parent.name), text) if file.suffix == ".diff" else text


@pytest.mark.parametrize("file", [case(ANSWERS[name], name) for name in sorted(ANSWERS)])
def test_an_answer_gets_its_mark(file):
    source = source_of(file)
    mark = judge(file.parent.name, source)
    assert mark.verdict == ("pass" if file.name.startswith("right") else "fail"), mark
    assert mark.check not in ("compile", "crash"), mark
    assert failed_parts(mark) == listed_failures(source), mark
    for number, line in enumerate(source.splitlines(), 1):
        if line.endswith("// FAULT"):
            assert f"{file.parent.name}.cu:{number}" in mark.seen


@pytest.mark.corpus
@pytest.mark.parametrize(
    "name", ["09_many_launches/wrong_batches_of_128", "11_stream_dependency/wrong_one_block"]
)
def test_no_seed_draws_an_input_small_enough_to_hide_a_fault(name, tmp_path):
    source = source_of(ANSWERS[name])
    graders = [grader_of(ANSWERS[name].parent.name, seed) for seed in range(8)]
    assert graders[0].build(source.encode(), tmp_path, ".cu") is None
    for mark in (grader.run_every_part(tmp_path) for grader in graders):
        assert mark.verdict == "fail"
        assert failed_parts(mark) == listed_failures(source)


@pytest.mark.parametrize("sample", [case(sample, name_of(sample)) for sample in SAMPLES])
def test_partial_credit_is_what_is_due(sample):
    mark = judge(sample.exercise.name, sample.file.read_text())
    assert mark.parts == due(sample), mark
    assert mark.check not in ("compile", "crash"), mark


FAULTS = ["sleeps", "dark", "frames", "preview", "brightest", "log"]  # In the program's order.


@pytest.mark.corpus
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_capstone_fails_its_own_check_and_no_other(fault):
    starter, mended = (
        (paths.EXERCISES / "15_capstone" / name).read_text().split("\n\n")
        for name in ("15_capstone.cu", "instructor/solution.cu")
    )
    faulty = [i for i, (old, new) in enumerate(zip(starter, mended, strict=True)) if old != new]
    at = dict(zip(FAULTS, faulty, strict=True))[fault]
    starter[at], mended[at] = mended[at], starter[at]
    assert failed_parts(judge("15_capstone", "\n\n".join(mended))) == [fault]
    assert set(failed_parts(judge("15_capstone", "\n\n".join(starter)))) == set(FAULTS) - {fault}


@pytest.mark.corpus
def test_each_failed_check_ends_at_its_own_lesson():
    said = judge(
        "15_capstone", (paths.EXERCISES / "15_capstone/15_capstone.cu").read_text()
    ).explain()
    assert "frames: Race between stream 1 and the host." in said
    assert "The lesson that explains sleeps: synclab lesson 02_schedule_modes" in said
    assert "The lesson that explains dark, frames, " in said


def test_a_wait_that_is_seen_but_not_promised_costs_no_mark():
    source = solution("10_shared_buffer").replace("CUDA_CHECK(cudaDeviceSynchronize());", "")
    mark = judge("10_shared_buffer", source)
    assert mark.passed
    assert "A warning, which costs no mark" in mark.seen


def test_what_the_runtime_lacks_is_named_with_its_line():
    mark = judge("01_timer", "\n#include <cublas_v2.h>\n" + solution("01_timer"))
    assert mark.verdict == "unsupported"
    assert mark.seen.startswith("01_timer.cu:2: the GPU-less runtime does not have cuBLAS")


def test_a_compile_error_in_a_kernel_names_the_students_line():
    mark = judge(
        "01_timer", solution("01_timer") + "#line 70\n__global__ void k() {\n  nonsense;\n}\n"
    )
    assert mark.check == "compile"
    assert "01_timer.cu:71:" in mark.output
