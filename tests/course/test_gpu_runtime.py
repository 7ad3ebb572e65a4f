import threading

import pytest
from stand_ins import SANDBOXES, sandbox_named

from synclab import paths
from synclab.course.definition.course import find_course
from synclab.course.judging.grader import Grader
from synclab.course.judging.policy import Policy
from synclab.course.judging.prebuilt import prepare
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU, why_no_gpu
from synclab.toolchain.parallel import in_parallel

ANSWERS = paths.ROOT / "tests/course/answers/04_early_read"
MARKS = {
    paths.EXERCISES / "04_early_read/instructor/solution.cpp": ("pass", ""),
    ANSWERS / "right_block_of_1024.cu": ("pass", ""),
    ANSWERS / "wrong_sleeps_for_the_copy.cu": ("fail", "race"),
}


@pytest.mark.corpus
@pytest.mark.parametrize("name", SANDBOXES)
@pytest.mark.usefixtures("toy", "built_once")
def test_an_answer_runs_on_the_real_runtime_and_is_checked_for_order(name, monkeypatch):
    tools, policy = find_toolchain(), Policy(sandbox_named(name, monkeypatch))
    (prebuilt,) = prepare(find_course(paths.EXERCISES).choose(["4"]), GPU, tools, policy)
    grader = Grader(prebuilt, 1, threading.Event())
    marks = in_parallel(lambda file, _: grader.judge(file.read_bytes(), file.suffix), MARKS, 3)
    expected = [("inconclusive", "gpu")] * 3 if why_no_gpu(tools) else list(MARKS.values())
    assert [(mark.verdict, mark.check) for mark in marks] == expected
    assert {mark.runtime for mark in marks} == {"gpu"}
