"""What CMake installs, and that other projects can use synclab::wait without the rest."""

import os
import shutil
import subprocess

import pytest

from synclab.paths import ROOT, program

FETCH = f"""include(FetchContent)
FetchContent_Declare(synclab SOURCE_DIR "{ROOT}")
FetchContent_MakeAvailable(synclab)"""


@pytest.fixture
def expected(why_no_gpu):
    return "cudaError" if why_no_gpu else "cudaSuccess"


def cmake(*arguments):
    command = [os.environ["CMAKE_COMMAND"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def build_and_run(source, build, *options):
    without = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Python3", "benchmark")]
    cmake("-S", source, "-B", build, *without, *options)
    cmake("--build", build)
    return subprocess.run([build / "example"], capture_output=True, text=True, timeout=60).stdout


@pytest.mark.corpus
def test_find_package_after_the_installed_tree_has_moved(tmp_path, expected):
    cmake("-S", ROOT / "wait", "-B", tmp_path / "library")
    cmake("--install", tmp_path / "library", "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved here")
    printed = build_and_run(
        ROOT / "wait/example", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={moved}"
    )
    assert printed.startswith(expected)


@pytest.mark.corpus
def test_fetch_content_with_the_shared_runtime(tmp_path, expected):
    source = shutil.copytree(ROOT / "wait/example", tmp_path / "source")
    lists = source / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("find_package(synclab REQUIRED)", FETCH))
    printed = build_and_run(source, tmp_path / "build", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared")
    assert printed.startswith(expected)
    assert "cudart_static" not in "".join(
        p.read_text() for p in tmp_path.glob("build/**/link*.txt")
    )


@pytest.mark.usefixtures("toy")
def test_the_installed_labs_run_after_the_tree_has_moved(tmp_path):
    cmake("--install", program("").parent, "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved here")
    assert [path.name for path in sorted(moved.glob("bin/*"))] == [
        path.name for path in sorted(ROOT.glob("labs/[0-9]*"))
    ]
    assert (moved / "share/cmake/synclab/synclabConfig.cmake").exists()
    (launcher,) = moved.glob("lib*/synclab/synclab-exec")
    assert subprocess.check_output([launcher, "echo", "runs"], timeout=60) == b"runs\n"
    lab = moved / "bin/01_memcpy"
    assert "--quick" in subprocess.check_output([lab, "--help"], text=True, timeout=60)
    for line in subprocess.check_output(["ldd", lab], text=True, timeout=60).splitlines():
        if "libbenchmark" in line:
            assert list(moved.glob(f"lib*/synclab/{line.split()[0]}"))
            # conda's compiler puts its own environment ahead of the tree's copy.
            assert str(moved) in line or os.environ.get("CONDA_PREFIX", "no conda") in line
