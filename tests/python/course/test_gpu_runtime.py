import threading

import pytest

from synclab import paths
from synclab.course.exercises import choose
from synclab.course.judge import Marker
from synclab.course.kit import GPU, prepare, why_no_gpu
from synclab.course.toolchain import find_toolchain


@pytest.mark.usefixtures("toy")
def test_an_answer_links_against_the_real_runtime(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    tools, (exercise,) = find_toolchain(), choose(paths.EXERCISES, ["1"])
    (kit,) = prepare([exercise], GPU, tools)
    solution = (exercise.folder / "instructor/solution.cpp").read_bytes()
    mark = Marker(kit, 1, threading.Event()).judge(solution)
    expected = ("inconclusive", "gpu") if why_no_gpu(tools) else ("pass", "")
    assert (mark.runtime, mark.verdict, mark.check) == ("gpu", *expected)
