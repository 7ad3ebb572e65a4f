"""Other projects can use synclab::wait, with neither the labs nor Python."""

import os
import shutil
import subprocess

import pytest

from synclab.paths import ROOT, program

pytestmark = pytest.mark.usefixtures("toy")

FETCH = f"""include(FetchContent)
FetchContent_Declare(synclab SOURCE_DIR "{ROOT}")
FetchContent_MakeAvailable(synclab)"""


def cmake(*arguments):
    command = [os.environ["CMAKE_COMMAND"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def build_and_run(source, build, *options):
    without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Python3", "benchmark")]
    cmake("-S", source, "-B", build, *without, *options)
    cmake("--build", build)
    printed = subprocess.run([build / "example"], capture_output=True, text=True, timeout=60).stdout
    listing = [program("05_launch_overhead"), "--benchmark_list_tests"]
    has_gpu = subprocess.run(listing, capture_output=True, timeout=120).returncode == 0
    assert printed.startswith("cudaSuccess" if has_gpu else "cudaError")


def test_find_package_after_the_installed_tree_has_moved(tmp_path):
    cmake("-S", ROOT / "wait", "-B", tmp_path / "library")
    cmake("--install", tmp_path / "library", "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved here")
    build_and_run(ROOT / "wait/example", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={moved}")


def test_fetch_content_with_the_shared_runtime(tmp_path):
    source = shutil.copytree(ROOT / "wait/example", tmp_path / "source")
    lists = source / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("find_package(synclab REQUIRED)", FETCH))
    build_and_run(source, tmp_path / "build", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared")
    assert "cudart_static" not in "".join(
        p.read_text() for p in tmp_path.glob("build/**/link*.txt")
    )
