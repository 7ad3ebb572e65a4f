"""On a GPU, the exercises with partial credit give the marks that they give without one."""

import threading
from contextlib import nullcontext

import pytest
from partial_credit import EXERCISES, SAMPLES, due, name_of

from synclab.course.judge import Marker
from synclab.course.kit import GPU, prepare, why_no_gpu
from synclab.course.parallel import cores, in_parallel
from synclab.course.toolchain import find_toolchain

TURN = threading.Lock()


class InTurn(Marker):
    """Answers are compiled together, and have the GPU one at a time."""

    def run_every_part(self, scratch):
        with TURN if self.kit.runtime == GPU else nullcontext():
            return super().run_every_part(scratch)


@pytest.fixture(scope="module")
def marks(can_compile):
    tools = find_toolchain()
    if why := why_no_gpu(tools):
        pytest.skip(why)
    kits = {kit.exercise: kit for kit in prepare(EXERCISES, GPU, tools)}

    def judge(sample, stop):
        return InTurn(kits[sample.exercise.name], 1, stop).grade(sample.submission())

    return dict(zip(SAMPLES, in_parallel(judge, SAMPLES, cores()), strict=True))


@pytest.mark.parametrize("sample", SAMPLES, ids=name_of)
def test_an_answer_passes_the_checks_that_are_due(marks, sample):
    mark = marks[sample]
    assert (mark.runtime, mark.parts) == (GPU, due(sample)), mark.explain()
