"""On a GPU, the exercises with partial credit give the marks that they give without one."""

import threading
from contextlib import nullcontext

import pytest
from partial_credit import EXERCISES, SAMPLES, due, name_of

from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import prepare
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU, why_no_gpu
from synclab.toolchain.parallel import cores, in_parallel

TURN = threading.Lock()


class InTurn(Grader):
    """Answers are compiled together, and have the GPU one at a time."""

    def run_every_part(self, scratch):
        with TURN if self.prebuilt.runtime == GPU else nullcontext():
            return super().run_every_part(scratch)


@pytest.fixture(scope="module")
def marks(can_compile):
    tools = find_toolchain()
    if why := why_no_gpu(tools):
        pytest.skip(why)
    prebuilts = {prebuilt.exercise: prebuilt for prebuilt in prepare(EXERCISES, GPU, tools)}

    def judge(sample, stop):
        return InTurn(prebuilts[sample.exercise.name], 1, stop).grade(sample.submission())

    return dict(zip(SAMPLES, in_parallel(judge, SAMPLES, cores()), strict=True))


@pytest.mark.parametrize("sample", SAMPLES, ids=name_of)
def test_an_answer_passes_the_checks_that_are_due(marks, sample):
    mark = marks[sample]
    assert (mark.runtime, mark.parts) == (GPU, due(sample)), mark.explain()
