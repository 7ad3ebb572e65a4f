import ctypes
import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from synclab import paths
from synclab.errors import BadInput
from synclab.races import build

HERE = Path(__file__).parent
SET_DISPATCH = 59  # PR_SET_SYSCALL_USER_DISPATCH.


@pytest.fixture(scope="session")
def toolchain():
    try:
        cxx, nvcc, headers = build.find_compilers()
        return cxx, nvcc, headers, build.find_sanitizer(build.sanitizer_roots(nvcc))
    except BadInput as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def build_program(toolchain, tmp_path_factory):
    """Builds beside the stand-in, which is both the driver and pip's Sanitizer library."""
    if platform.machine() != "x86_64" or ctypes.CDLL(None).prctl(SET_DISPATCH, 0, 0, 0, 0):
        pytest.skip("the guard needs Linux 5.11 on x86-64")
    cxx, _, headers, sanitizer = toolchain
    root = tmp_path_factory.mktemp("stand_in")
    folder = root / "nvidia/cu13/compute-sanitizer"
    folder.mkdir(parents=True)
    (folder / "include").symlink_to(sanitizer.headers)
    library = folder / build.SANITIZER
    common = [cxx, "-std=c++17", "-g1", "-pthread", "-I", paths.ROOT]
    common += ["-isystem", headers, "-isystem", sanitizer.headers]

    def build_one(name, *arguments, libraries=(library, "-lrt")):
        command = [*common, *arguments, *libraries, "-o", root / name]
        subprocess.run(command, check=True, timeout=300)
        return root / name

    build_one(library, "-shared", "-fPIC", HERE / "stand_in.cpp", libraries=["-ldl"])
    (root / "libcuda.so.1").symlink_to(library)
    return build_one


@pytest.fixture(scope="session")
def stand_in(build_program):
    """The folder that holds the stand-in and its programs."""
    build_program("watched_page", *HERE.glob("watched_page*.cpp"))
    return build_program("scenarios", HERE / "scenarios.cpp").parent


@dataclass
class Ran:
    status: int
    printed: str
    screen: str
    folder: Path

    @property
    def report(self):
        return json.loads((self.folder / "races.json").read_text())

    @property
    def last_line(self):
        return self.screen.splitlines()[-1]


@pytest.fixture
def environment(stand_in):
    path = os.pathsep.join([str(stand_in), str(paths.PACKAGE.parent), *sys.path])
    return os.environ | {"PYTHONPATH": path, "LD_LIBRARY_PATH": str(stand_in)}


@pytest.fixture
def races(stand_in, environment, tmp_path):
    """Runs `synclab races` on a scenario of scenarios.cpp, or on another command."""

    def run(*scenario, command=None, options=(), **variables):
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        command = command or [stand_in / "scenarios", *scenario]
        done = subprocess.run(
            [sys.executable, "-m", "synclab", "races", "--out", out, *options, "--", *command],
            env=environment | variables,
            cwd=HERE,
            capture_output=True,
            text=True,
            timeout=600,
        )
        return Ran(done.returncode, done.stdout, done.stderr, out)

    return run
