"""What pip installs, from outside the checkout.

These download packages and need the wheel in build/wheel, so .ci/run runs them, and CTest does not.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLKIT = Path(sys.executable).parent  # environment.yml's, which built the wheel.
(WHEEL,) = (ROOT / "build/wheel").glob("*.whl")


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    """Runs a command in a new virtual environment, in a folder of its own, with no GPU or nvcc."""
    home = tmp_path_factory.mktemp("home")
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True, timeout=300)
    folders = [part for part in os.get_exec_path() if not shutil.which("nvcc", path=part)]
    kept = {key: value for key, value in os.environ.items() if not key.startswith(("CUDA", "SYNC"))}
    kept |= {"PATH": os.pathsep.join([f"{home}/venv/bin", *folders]), "PYTHONPATH": ""}
    kept |= {"CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(home / "cache")}

    def run(*command, status=0, **more):
        done = subprocess.run(
            command, cwd=home, env=kept | more, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    run.home = home
    return run


def test_the_wheel_holds_what_users_need_and_no_cheats():
    with zipfile.ZipFile(WHEEL) as wheel:
        names = set(wheel.namelist())
    for lab in (ROOT / "labs").glob("[0-9]*"):
        assert {f"synclab/bin/{lab.name}", f"synclab/share/labs/{lab.name}/README.md"} <= names
    assert {"synclab/bin/synclab-exec", "synclab/bin/libsynclab_exec.so"} <= names
    assert "synclab/bin/libsynclab_profile.so" in names
    assert {name.split("/")[0].partition("-")[0] for name in names} == {"synclab"}
    assert not [name for name in names if re.search(r"cheat_|__pycache__|index\.html", name)]


def test_a_build_with_no_gpu_has_code_for_every_gpu_that_its_toolkit_supports(tmp_path):
    def architectures(*command):
        listed = subprocess.check_output(command, text=True, timeout=60)
        return {divmod(int(number), 10) for number in re.findall(r"sm_(\d+)", listed)}

    with zipfile.ZipFile(WHEEL) as wheel:
        lab = wheel.extract("synclab/bin/05_launch_overhead", tmp_path)
    built = architectures(TOOLKIT / "cuobjdump", "--list-elf", lab)
    supported = architectures(TOOLKIT / "nvcc", "--list-gpu-code")
    assert (7, 5) in supported
    for major, minor in supported:  # Machine code runs on later GPUs of the same major version.
        assert any((major, earlier) in built for earlier in range(minor + 1)), (major, minor)


def test_the_notebook_installs_the_wheel_and_runs_on_the_recorded_run(call):
    call("pip", "install", "--quiet", "nbclient", "ipykernel")
    shutil.copy(ROOT / "notebooks/synclab.ipynb", call.home)
    execute = ["jupyter", "execute", "--timeout=800", "--output=done", "synclab.ipynb"]
    assert "There is no GPU to measure" in call(*execute, status=1, SYNCLAB_SOURCE=str(WHEEL))

    call(*execute, SYNCLAB_SOURCE=str(WHEEL), SYNCLAB_USE_RECORDED="1")
    cells = json.loads((call.home / "done.ipynb").read_text())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    printed = "".join(line for output in outputs for line in output.get("text", []))
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
    assert re.search(r"^A1 +holds", printed, re.MULTILINE)
    assert re.search(r"^01_timer +fail", printed, re.MULTILINE)

    # The wheel's labs are found, and start.
    assert "no usable GPU" in call("synclab", "doctor", status=77)
    assert call("synclab", "exec", "--", "echo", "as usual") == "as usual\n"
    assert "The one-line change" in call("synclab", "lesson", "1")


def test_an_editable_install_runs_the_clones_own_files(call, tmp_path):
    for part in ("cmake", "plots", "profiler", "python", "recorded", "wait"):
        shutil.copytree(ROOT / part, tmp_path / part)
    for part in ("CMakeLists.txt", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / part, tmp_path)
    call("pip", "install", "--quiet", "--editable", tmp_path)
    module = tmp_path / "plots/lab_01_memcpy.py"
    module.write_text(module.read_text().replace("cudaMemcpy from the device", "An edit"))
    assert "An edit waits" in call("synclab", "claims", "recorded/h100")
    assert call("synclab", "exec", "echo", "built") == "built\n"
    assert str(tmp_path) in call("python", "-c", "import synclab.loading as old; print(old)")


def test_with_only_gxx_pip_gives_a_working_exec(call, tmp_path):
    """The same library serves a program that was built against CUDA 12's header, and CUDA 13's."""
    call("pip", "install", "--quiet", "--force-reinstall", "--no-deps", ROOT)
    assert "That takes nvcc" in call("synclab", "run", "1", status=77)
    (tmp_path / "main.cpp").write_text("""#include <cuda.h>
    extern "C" unsigned stand_in_mode();
    int main() {
      cuInit(0);
      return cuCtxSynchronize() + CUDA_VERSION / 1000 * 10 + stand_in_mode();
    }""")
    driver = ROOT / "build/test/test_bin/stand_in"
    for major, package in ((12, "nvidia-cuda-runtime-cu12"), (13, "nvidia-cuda-runtime==13.*")):
        call("pip", "install", "--quiet", "--target", tmp_path / str(major), package)
        (header,) = (tmp_path / str(major)).rglob("cuda.h")
        program = tmp_path / f"cuda{major}"
        call(
            "g++",
            tmp_path / "main.cpp",
            f"-I{header.parent}",
            f"-L{driver}",
            "-lcuda",
            "-o",
            program,
        )
        for wait, mode in (("adaptive", 2), ("blocking", 4)):
            command = ["synclab", "exec", "--wait", wait, "--", program]
            call(*command, status=10 * major + mode, LD_LIBRARY_PATH=str(driver))


def test_with_only_gxx_pip_gives_a_working_profile(call, tmp_path):
    """It is the install of the test before. One build also suits CUPTI 12's headers."""
    printed = call("synclab", "profile", "--", ROOT / "build/test/test_bin/profiled", "1")
    assert "program.cpp:12: a wait that spins" in " ".join(printed.split())
    assert "train.py:12" in call("synclab", "report", "examples/slow")
    packages = (f"nvidia-cuda-{name}-cu12" for name in ("cupti", "runtime", "nvcc"))
    call("pip", "install", "--quiet", "--target", tmp_path, *packages)
    folders = (f"-I{folder}" for folder in (ROOT, *tmp_path.glob("nvidia/*/include")))
    call("g++", "-std=c++17", "-fsyntax-only", *folders, ROOT / "tests/profiler/declarations.cpp")


def test_a_git_url_without_nvcc_gives_what_needs_no_gpu(call, tmp_path):
    # A repository of the working tree, so that what is not yet committed is tested too.
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, timeout=60)
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email="]
    call(*git, "init", "--quiet")
    add = [*git, f"--work-tree={ROOT}", "update-index", "--add", "--remove", "-z", "--stdin"]
    subprocess.run(add, input=tracked, check=True, timeout=60)
    call(*git, "commit", "--quiet", "--message=All of it")

    call("pip", "uninstall", "--quiet", "--yes", "synclab")
    call("pip", "install", "--quiet", f"git+{tmp_path.as_uri()}", CXX="no-compiler-is-needed")
    assert "That takes nvcc" in call("synclab", "run", "1", status=77)
    assert "takes a C++ compiler" in call("synclab", "exec", "true", status=2)
    assert "29 holds, 22 fails" in call("synclab", "claims", "recorded/h100")
    printed = call("synclab", "run", "--or-recorded")
    assert f"{call.home}/runs/recorded/h200/index.html" in printed
