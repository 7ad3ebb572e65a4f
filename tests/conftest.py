import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from stand_ins import COPY_RECORDED

from synclab.catalog.registry import labs
from synclab.errors import BadInput
from synclab.paths import RECORDED, ROOT, program
from synclab.results.loading import load_run
from synclab.toolchain.compilers import find_toolchain

# These spend their time in the compiler, and ask the GPU only for results.
SHARE_THE_GPU = {"test_gpu_try", "test_gpu_runtime", "test_gpu_kernel_contract", "test_gpu_dialect"}


def pytest_itemcollected(item):
    if item.path.stem.startswith("test_gpu") and item.path.stem not in SHARE_THE_GPU:
        item.add_marker("alone")


@pytest.fixture(scope="module")
def built_once():
    """A cache that all tests share, so that they compile the runtime once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(ROOT / "build/cache"))
        yield


@pytest.fixture(scope="module")
def can_compile(built_once):
    try:
        find_toolchain()
    except BadInput as error:
        pytest.skip(str(error))


@pytest.fixture
def h100():
    """A fresh copy in memory, for a test to change."""
    return load_run(RECORDED / "h100")


@pytest.fixture
def small_run(tmp_path):
    """Makes a run folder with some of the recorded labs, after `change` has edited their JSON."""

    def make(name="run", labs=("05_launch_overhead",), change=lambda document: None):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        for lab in labs:
            for file in (RECORDED / "h100").glob(f"{lab}.*"):
                shutil.copy(file, folder)
            document = json.loads((folder / f"{lab}.json").read_text())
            change(document)
            (folder / f"{lab}.json").write_text(json.dumps(document))
        return folder

    return make


@pytest.fixture
def synclab(tmp_path):
    """Runs the command in an empty folder."""

    def call(*arguments, **environment):
        return subprocess.run(
            [sys.executable, "-m", "synclab", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {key: str(value) for key, value in environment.items()},
            capture_output=True,
            text=True,
            timeout=500,
        )

    return call


@pytest.fixture
def programs(tmp_path):
    """Makes a folder of shell scripts that are named as the labs."""

    def make(every=COPY_RECORDED, **scripts):
        folder = tmp_path / "bin"
        folder.mkdir(exist_ok=True)
        for name in labs():
            (folder / name).write_text("#!/bin/sh\n" + scripts.get(f"lab{name[:2]}", every))
            (folder / name).chmod(0o755)
        return folder

    return make


@pytest.fixture(scope="session")
def why_no_gpu(toy):
    """Empty if there is one."""
    control = [program("05_launch_overhead"), "--benchmark_filter=^returns"]
    done = subprocess.run(control, capture_output=True, text=True, timeout=120)
    return done.stderr.splitlines()[0] if done.returncode == 77 else ""


@pytest.fixture(scope="session")
def toy():
    if "SYNCLAB_TEST_BIN" not in os.environ:
        pytest.skip("the C++ side was not built: there is no nvcc")
    return Path(os.environ["SYNCLAB_TEST_BIN"]) / "00_toy"


@pytest.fixture(scope="session")
def minimal_programs(toy):
    """Each lab's minimal.cu, built by the nvcc line at its top."""
    programs = {}
    for source in sorted(ROOT.glob("labs/*/minimal.cu")):
        assert "nvcc minimal.cu -o minimal" in source.read_text()
        programs[source.parent.name] = toy.parent / "minimal" / source.parent.name
    return programs
