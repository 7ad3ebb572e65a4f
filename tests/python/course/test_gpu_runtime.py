import threading

import pytest

from synclab import paths
from synclab.course.exercises import choose
from synclab.course.judge import Marker
from synclab.course.kit import GPU, prepare, why_no_gpu
from synclab.course.parallel import in_parallel
from synclab.course.toolchain import find_toolchain

ANSWERS = paths.ROOT / "tests/python/course/answers/04_early_read"
MARKS = {
    paths.EXERCISES / "04_early_read/instructor/solution.cpp": ("pass", ""),
    ANSWERS / "right_block_of_1024.cu": ("pass", ""),
    ANSWERS / "wrong_sleeps_for_the_copy.cu": ("fail", "race"),
}


@pytest.mark.usefixtures("toy", "built_once")
def test_an_answer_runs_on_the_real_runtime_and_is_checked_for_order():
    tools = find_toolchain()
    (kit,) = prepare(choose(paths.EXERCISES, ["4"]), GPU, tools)
    marker = Marker(kit, 1, threading.Event())
    marks = in_parallel(lambda file, _: marker.judge(file.read_bytes(), file.suffix), MARKS, 3)
    expected = [("inconclusive", "gpu")] * 3 if why_no_gpu(tools) else list(MARKS.values())
    assert [(mark.verdict, mark.check) for mark in marks] == expected
    assert {mark.runtime for mark in marks} == {"gpu"}
