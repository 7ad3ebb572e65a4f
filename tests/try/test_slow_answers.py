"""In the grader too, work that still advances at the time limit is no fault."""

import threading

import pytest

from synclab import paths
from synclab.course.definition.exercises import Exercise
from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import prepare
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS

ANSWER = """#include "task.hpp"
__global__ void work(volatile Word* sums) { BODY }
void queue_tile_sums(cudaStream_t stream, const Word*, int, Word* sums) {
  cudaMemsetAsync(sums, 0, sizeof(Word), stream);
  work<<<1'000'000'000, 256, 0, stream>>>(sums);
  cudaStreamSynchronize(stream);
}"""


@pytest.mark.corpus
@pytest.mark.usefixtures("can_compile")
@pytest.mark.parametrize(
    ("body", "verdict", "check"),
    [("", "inconclusive", "slow"), ("while (*sums == 0) {}", "fail", "hangs")],
    ids=["slow", "stuck"],
)
def test_only_an_answer_that_is_stuck_fails_at_the_time_limit(body, verdict, check):
    (prebuilt,) = prepare(
        [Exercise(paths.EXERCISES / "16_missing_barrier")], GPU_LESS, find_toolchain()
    )
    mark = Grader(prebuilt, 1, threading.Event()).judge(
        ANSWER.replace("BODY", body).encode(), ".cu"
    )
    assert mark.verdict == verdict, mark.explain()
    assert mark.check == check
