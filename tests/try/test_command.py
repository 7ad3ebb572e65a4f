import re
import subprocess
import sys

import pytest
from programs import FOLDER, quick_tools

from synclab import paths
from synclab.cli.try_ import without_gpu
from synclab.try_ import verdict
from synclab.try_.build import Program
from synclab.try_.outcome import Outcome, Problem

pytestmark = pytest.mark.usefixtures("can_compile")


@pytest.fixture
def attempt(synclab, tmp_path):
    def run(source, *arguments, name="a.cu"):
        (tmp_path / name).write_bytes(source if isinstance(source, bytes) else source.encode())
        return synclab("try", name, "--runtime", "gpu-less", "--out", "out", *arguments)

    return run


def test_a_race_is_reported_with_its_lines_buffer_fix_and_lesson(attempt, tmp_path):
    source = """__global__ void set(int* word) { *word = 1; }
        int main() {
          int* word;
          cudaMallocHost(&word, 4);
          set<<<1, 1>>>(word);
          printf("%d\\n", *word > 1);
          cudaDeviceSynchronize();
        }"""
    saved = b"\xef\xbb\xbf#include <cstdio>  // caf\xe9\r\n" + source.replace("\n", "\r\n").encode()
    done = attempt(saved, name="my <b> é.cu")
    assert done.returncode == 1
    assert done.stdout == "0\n"
    for words in (
        "1. Race between the default stream and the host",
        "   my <b> é.cu:2: the kernel set writes it",
        "   my <b> é.cu:6: which is launched here",
        "   my <b> é.cu:7: the host reads it",
        "4 bytes of pinned memory, allocated at my <b> é.cu:5.",
        "cudaStreamSynchronize on that stream",
        'synclab lesson 06_hidden_syncs, under "Missing waits"',
        "my <b> é.cu:8: cudaDeviceSynchronize waits for every stream",
    ):
        assert words in done.stderr
    page = (tmp_path / "out/index.html").read_text()
    assert "This is a model" in page
    assert "my &lt;b&gt; é.cu:6" in page
    assert re.findall(r'<rect class="([a-z ]+)"', page) == ["kernel found", "call", "wait"]


def test_it_takes_files_flags_arguments_and_input(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/say.cuh").write_text("template <auto N> __global__ void say(int x);")
    (tmp_path / "say.cu").write_text(
        "#include <cstdio>\n#include <say.cuh>\n"
        'template <auto N> __global__ void say(int x) { printf("%d %d ", N, x); }\n'
        "template __global__ void say<SIZE>(int);"
    )
    (tmp_path / "main.cu").write_text(
        "#include <cstdio>\n#include <say.cuh>\nconsteval int one() { return 1; }\n"
        'int main(int, char** argv) { int x; scanf("%d", &x); say<SIZE><<<one(), 1>>>(x);\n'
        "cudaDeviceSynchronize(); puts(argv[1]); }"
    )
    command = [sys.executable, "-m", "synclab", "try", "main.cu", "say.cu", "--runtime=gpu-less"]
    command += ["-Iinclude", "-D", "SIZE=3", "-std=c++20", "--", "--out"]
    done = subprocess.run(
        command, cwd=tmp_path, input="5", capture_output=True, text=True, timeout=500
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout == "3 5 --out\n"
    assert done.stderr.splitlines()[-1].startswith("Clean: no race and no misuse.")


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        (
            "__global__ void k() {\n\n  threadId.x;\n}",
            2,
            r"(?s)a\.cu:3:.*threadId.*It does not compile",
        ),
        ("int main() {\n  cudaMemcpy3D(0);\n}", 2, r"a\.cu:2: .* does not have cudaMemcpy3D"),
        ("int main() { return 3; }", 1, "the program exited with status 3"),
        ("int main() {\n  return *(volatile int*)8;\n}", 1, r"Segmentation fault\s+a\.cu:2"),
        ("int main() { _Exit(0); }", 2, "Inconclusive"),
        ("int main() {}".encode("utf-16"), 2, "may be UTF-16"),
    ],
)
def test_the_status_says_how_it_ended(attempt, source, status, words):
    done = attempt(source)
    assert done.returncode == status
    assert re.search(words, done.stderr), done.stderr


def test_a_hang_is_reported_with_what_waits_for_what(attempt):
    source = """__global__ void poll(volatile int* flag) { while (!*flag) __nanosleep(1000); }
        int main() {
          int* flag;
          cudaMallocHost(&flag, 4);
          poll<<<1, 1>>>(flag);
          cudaDeviceSynchronize();
        }"""
    done = attempt(source, "--time-limit", "1")
    assert done.returncode == 1
    assert "a.cu:6: the host waits in cudaDeviceSynchronize for the kernel poll" in done.stderr
    assert "a.cu:5: the kernel poll in the default stream is still running" in done.stderr
    assert "--time-limit" in done.stderr


def test_the_last_line_says_when_nvcc_was_not_asked(tmp_path):
    (tmp_path / "a.cu").write_text("__global__ void k() {}\nint main() {}")
    found, _ = without_gpu(Program([tmp_path / "a.cu"], []), quick_tools(), [], 60)
    assert found.status == 0
    assert "Not checked for what nvcc refuses" in found.text


def test_a_kernel_may_call_a_constexpr_host_function_with_nvccs_flag(attempt):
    source = """#include <algorithm>
        __global__ void least(int* number) { *number = std::min(*number, 1); }
        int main() {}"""
    done = attempt(source, "--expt-relaxed-constexpr")
    assert done.returncode == 0, done.stderr


def test_a_page_of_the_users_is_never_replaced(attempt, tmp_path):
    assert [attempt("int main() {}").returncode for _ in range(2)] == [0, 0]
    (tmp_path / "out/index.html").write_text("mine")
    done = attempt("int main() {}")
    assert done.returncode == 2
    assert (tmp_path / "out/index.html").read_text() == "mine"
    assert "index.html is not a file that synclab wrote" in done.stderr


def test_per_thread_default_streams_do_not_wait_for_blocking_ones(synclab):
    arguments = ["try", FOLDER / "clean-default-stream-order.cu", "--runtime", "gpu-less"]
    done = synclab(*arguments, "--default-stream", "per-thread")
    assert done.returncode == 1
    assert "and per-thread stream 1" in done.stderr


@pytest.mark.corpus
@pytest.mark.parametrize(
    "file", sorted(paths.ROOT.glob("labs/*/minimal.cu")), ids=lambda f: f.parent.name
)
def test_a_minimal_program_runs_or_says_that_it_needs_a_gpu(synclab, file):
    done = synclab("try", file, "--runtime", "gpu-less")
    if "#error" in file.read_text():
        assert done.returncode == 2
        assert "Its point is a speed" in done.stderr
    else:
        assert done.returncode == 0, done.stderr
        assert done.stdout.endswith("\n")
        assert (
            f"synclab try labs/{file.parent.name}/minimal.cu"
            in file.with_name("README.md").read_text()
        )


def outcome(*problems, status=0):
    return Outcome(status, True, True, [Problem(*problem.split(), "") for problem in problems])


@pytest.mark.parametrize(
    ("on_gpu", "order", "status", "words"),
    [
        (0, outcome(), 0, "Clean"),
        (0, outcome("fault race"), 1, "1 fault"),
        (3, outcome(), 1, "on the GPU it exited with status 3"),
        (None, outcome(), 2, "--time-limit"),
        (None, outcome("fault hang", status=1), 1, "1 fault"),
        (None, outcome("inconclusive slow", status=1), 2, "Not checked for order"),
        (0, outcome("unsupported unsupported", status=1), 2, "Not checked for order"),
        (0, outcome("fault hang", status=1), 2, "Not checked for order"),
        (0, outcome("inconclusive slow", status=1), 2, "--time-limit"),
        (0, outcome("fault race", "inconclusive slow", status=1), 1, "1 fault"),
        (0, Outcome(127), 2, "Inconclusive"),
    ],
)
def test_only_a_race_or_a_misuse_overrules_the_gpu(on_gpu, order, status, words):
    found = verdict.of_both(on_gpu, order)
    assert found.status == status
    assert words in found.text
