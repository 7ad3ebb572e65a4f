"""Kernels as an instructor sets them, with only what docs/teaching.md shows."""

import shutil
import threading
from pathlib import Path

import pytest
from small_diffs import edited

from synclab import paths
from synclab.course.definition.course import find_course
from synclab.course.handout import refuse_solved_starters
from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import prepare
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS

pytestmark = pytest.mark.usefixtures("can_compile")
COURSE = Path(__file__).with_name("kernel_course")

NO_ATOMICS = """\
-atomicAdd(&bins[bytes[i]], 1U);
+++bins[bytes[i]];"""
NEVER_ZEROED = "-CUDA_CHECK(cudaMemset(output, 0, 256 * sizeof(Word)));"
UNDER_CUDA_ARCH = """\
+#if __CUDA_ARCH__ >= 600
 atomicAdd(&bins[bytes[i]], 1U);
+#endif"""
NO_STEPS = """\
-for (int distance = 1; distance < count; distance *= 2) {
-add_left<<<blocks, 256, 0, stream>>>(words, spare, count, distance);
-CUDA_CHECK(cudaMemcpyAsync(words, spare, bytes, cudaMemcpyDeviceToDevice, stream));
-}
"""
NEIGHBOURS_RESULT = NO_STEPS + "+add_left<<<blocks, 256, 0, stream>>>(words, words, count, 1);"
ON_THE_CPU = f"""{NO_STEPS}\
+std::vector<Word> host(count);
+CUDA_CHECK(cudaStreamSynchronize(stream));
+CUDA_CHECK(cudaMemcpy(host.data(), words, bytes, cudaMemcpyDeviceToHost));
+std::partial_sum(host.begin(), host.end(), host.begin());
+CUDA_CHECK(cudaMemcpyAsync(words, host.data(), bytes, cudaMemcpyHostToDevice, stream));
+CUDA_CHECK(cudaStreamSynchronize(stream));
"""
BESIDE_BUSY_KERNELS = f"""{ON_THE_CPU}\
+for (int i = 0; i < 50; ++i) add_left<<<blocks, 256, 0, stream>>>(words, spare, count, 1);"""
ONE_THREAD = f"""\
+__global__ void serial(unsigned* words, int n) {{
+  for (int i = 1; i < n; ++i) words[i] += words[i - 1];
+}}
...
{NO_STEPS}+serial<<<1, 1, 0, stream>>>(words, count);"""
A_LAUNCH_A_WORD = f"""\
+__global__ void step(unsigned* word) {{ word[0] += word[-1]; }}
...
{NO_STEPS}+for (int i = 1; i < count; ++i) step<<<1, 1, 0, stream>>>(words + i);"""


def judge(exercise, diff, course=COURSE):
    """The points of the solution with this change, and its mark."""
    course = find_course(course)
    (chosen,) = course.choose([exercise])
    (prebuilt,) = prepare([chosen], GPU_LESS, find_toolchain())
    source = edited((chosen.folder / "instructor/solution.cu").read_text(), diff)
    mark = Grader(prebuilt, 1, threading.Event()).judge(source.encode(), ".cu")
    return course.earned(mark), mark


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("exercise", "diff"), [("histogram", UNDER_CUDA_ARCH), ("scan", "")], ids=["cuda_arch", "scan"]
)
def test_a_right_kernel_gets_full_marks(exercise, diff):
    points, mark = judge(exercise, diff)
    assert points == 10, mark.explain()


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("exercise", "diff", "words"),
    [
        pytest.param("histogram", NO_ATOMICS, "21_histogram.cu:6", id="no_atomics"),
        pytest.param("histogram", NEVER_ZEROED, "21_histogram.cu:6", id="never_zeroed"),
        pytest.param("scan", NEIGHBOURS_RESULT, "22_scan.cu:9", id="neighbours_result"),
        pytest.param("scan", ON_THE_CPU, "The CPU made", id="on_the_cpu"),
        *(
            pytest.param("scan", diff, words, id=name)
            for name, diff, words in (
                ("beside_busy_kernels", BESIDE_BUSY_KERNELS, "The CPU made"),
                ("one_thread", ONE_THREAD, "The busiest thread of serial (which has 1) made"),
                ("a_launch_a_word", A_LAUNCH_A_WORD, "no thread may make more than"),
            )
        ),
    ],
)
def test_a_wrong_kernel_gets_nothing_and_is_told_why(exercise, diff, words):
    points, mark = judge(exercise, diff)
    assert points == 0
    assert mark.verdict == "fail", mark.explain()
    assert words in mark.seen
    assert "synclab lesson kernels" in mark.explain()


SLOW = """\
+#include <thread>
...
+std::this_thread::sleep_for(std::chrono::seconds(30));  // Past the watchdog's deadline too.
 const int blocks = (count + 255) / 256;"""
LARGE = """\
+#include <unistd.h>
...
+char* large = nullptr;
+CUDA_CHECK(cudaMalloc(&large, 600 << 20));
+CUDA_CHECK(cudaMemsetAsync(large, 1, 600 << 20, stream));
+CUDA_CHECK(cudaStreamSynchronize(stream));
+usleep(500'000);
 const int blocks = (count + 255) / 256;"""


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("diff", "check", "raised"),
    [
        pytest.param(SLOW, "hangs", "time_limit_s = 60", id="time"),
        pytest.param(LARGE, "memory", "memory_limit_mib = 4096\ntime_limit_s = 60", id="memory"),
    ],
)
def test_a_course_can_raise_a_limit(diff, check, raised, tmp_path):
    course = shutil.copytree(COURSE, tmp_path / "course")
    _, before = judge("scan", diff, course)
    assert before.check == check, before.explain()
    (course / "course.toml").write_text(f"[exercises.22_scan]\n{raised}\n")
    _, after = judge("scan", diff, course)
    assert after.passed, after.explain()
    assert after.fingerprint != before.fingerprint


def test_an_exercise_that_needs_a_newer_toolkit_is_unsupported(tmp_path):
    folder = shutil.copytree(paths.EXERCISES / "20_while_node", tmp_path / "20_while_node")
    for file in (folder / "task.hpp", folder / "check.cpp"):
        file.write_text(file.read_text().replace("12040", "99000"))
    (tmp_path / "course.toml").write_text("[exercises.20_while_node]")
    _, mark = judge("20", "", tmp_path)
    assert mark.verdict == "unsupported", mark.explain()
    assert "takes CUDA 12.4 or later" in mark.seen
    refuse_solved_starters(find_course(tmp_path).exercises, find_toolchain())
