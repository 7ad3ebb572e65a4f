"""What pip installs, from outside the checkout.

These download packages and need the wheel in build/wheel, so .ci/run runs them, and CTest does not.
"""

import csv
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
    # But not on Jetson, which needs PTX that is no newer than itself.
    assert min(architectures(TOOLKIT / "cuobjdump", "--list-ptx", lab)) == min(supported)


def test_the_notebook_installs_the_wheel_and_runs_on_the_recorded_run(call):
    install(call, "nbclient", "ipykernel")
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


def test_the_teaching_page_leads_from_the_wheel_to_a_graded_class(call, tmp_path):
    """Runs the page's own commands, with an editor that does what a reader would."""
    install(call, f"{WHEEL}[headers]")
    page = (ROOT / "docs/teaching.md").read_text()
    _, *steps, grade = re.findall(r"```sh\n(.*?)```", page.split("\n## ")[1], re.DOTALL)
    (tmp_path / "settings").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    editor = """edit() {
      if [ $1 = course.toml ]; then cp ~/settings $1; else cp ~/gpu101/*/instructor/sol* $1; fi
    }
    """

    def shell(script):
        return call("bash", "-c", editor + script, HOME=str(tmp_path), EDITOR="edit")

    printed = shell("".join(steps))
    assert "All 8 answers got the verdict that is due" in printed
    assert "Set the autograder's points to 11." in printed
    assert re.search(r"(?s)0 of 3 passed.*hint 1 of 2.*1 of 1 passed.*\nme +1 of 3 passed", printed)

    timer, sleep = (
        (ROOT / "exercises" / name / "instructor/solution.cpp").read_text()
        for name in ("01_timer", "02_yield")
    )
    right, half, _ = (file.read_text() for file in sorted(tmp_path.glob("gpu101/*/instructor/*")))
    with zipfile.ZipFile(tmp_path / "work.zip", "w") as work:
        work.writestr("01_timer.cpp", timer)
        work.writestr("21_scale.cu", half)
    exports = {
        "canvas": {
            "studenta_1001_50001_01_timer.cpp": timer,
            "studenta_1001_50002_02_yield-1.cpp": sleep,
            "studenta_1001_50005_21_scale.cu": right,
            "studentb_LATE_1002_50003_01_timer.cpp": timer,
            "studentb_LATE_1002_50004_21_scale.cu": half,
        },
        "moodle": {
            "Student A_2001_assignsubmission_file/01_timer.cpp": timer,
            "Student A_2001_assignsubmission_file/02_yield.cpp": sleep,
            "Student A_2001_assignsubmission_file/21_scale.cu": right,
            "Student A_2001_assignsubmission_onlinetext/onlinetext.html": "<p>A comment</p>",
            "Student B_2002_assignsubmission_file/work.zip": (tmp_path / "work.zip").read_bytes(),
        },
        "sections": {
            "Section 1/studenta/01-timer.cpp": timer,
            "Section 1/studenta/02 yield.cpp": sleep,
            "Section 1/studenta/21_scale.cu": right,
            "Section 2/studentb/01_timer/solution.cpp": timer,
            "Section 2/studentb/21_scale.cu": half,
            "Section 2/studentb/21_scale_old.cu": right,
        },
    }
    roster = "".join(f"Student {letter},{letter}@example.org\n" for letter in "ABC")
    (tmp_path / "roster.csv").write_text(f"name,email\n{roster}")

    def table(system, name, *columns):
        with (tmp_path / system / name).open(encoding="utf-8", newline="") as file:
            return sorted(tuple(map(row.get, columns)) for row in csv.DictReader(file))

    for system, files in exports.items():
        with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as export:
            for name, content in files.items():
                export.writestr(name, content)
        shell(grade)
        (tmp_path / "submissions-grades").rename(tmp_path / system)
        is_settled = system != "sections"  # There B's old copy waits for a review.
        assert table(system, "canvas.csv", "Student", "GPU programming, week 1") == [
            ("Points Possible", "15"),
            ("Student A", "11"),
            *[("Student B", "5")] * is_settled,
            ("Student C", "0"),
        ]
        assert table(system, "moodle.csv", "Email address", "Grade") == [
            ("A@example.org", "11"),
            *[("B@example.org", "5")] * is_settled,
            ("C@example.org", "0"),
        ]
    assert table("canvas", "canvas.csv", "ID") == [("",), ("",), ("1001",), ("1002",)]


def test_an_editable_install_runs_the_clones_own_files(call, tmp_path):
    for part in ("cmake", "plots", "python", "recorded", "tools", "wait"):
        shutil.copytree(ROOT / part, tmp_path / part)
    for part in ("CMakeLists.txt", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / part, tmp_path)
    install(call, "--editable", tmp_path)
    module = tmp_path / "plots/lab_01_memcpy.py"
    module.write_text(module.read_text().replace("cudaMemcpy from the device", "An edit"))
    assert "An edit waits" in call("synclab", "claims", "recorded/h100")
    assert call("synclab", "exec", "echo", "built") == "built\n"
    assert str(tmp_path) in call("python", "-c", "import synclab.results as part; print(part)")


@pytest.fixture(scope="module")
def gxx_wheel(call):
    """What pip builds where there is no nvcc."""
    call("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "gxx", ROOT)
    return next(call.home.glob("gxx/*.whl"))


def install(call, *what, **environment):
    """In place of whichever synclab another test has left."""
    call("pip", "uninstall", "--quiet", "--yes", "synclab")
    call("pip", "install", "--quiet", *what, **environment)


def test_with_only_gxx_pip_gives_a_working_exec(call, gxx_wheel, tmp_path):
    """The same library serves a program that was built against CUDA 12's header, and CUDA 13's."""
    install(call, gxx_wheel)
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


def test_with_only_gxx_pip_gives_a_working_profile(call, gxx_wheel, tmp_path):
    """One build also suits CUPTI 12's headers."""
    install(call, gxx_wheel)
    out = tmp_path / "profile"
    call("synclab", "profile", "--out", out, "--", ROOT / "build/test/test_bin/profiled", "1")
    sites = json.loads((out / "profile.json").read_text())["sites"]
    waits = [(site["line"], site["calls"]) for site in sites if site["does"] == "wait"]
    assert waits == [(12, 100)]
    assert "train.py:12" in call("synclab", "report", "examples/slow")
    packages = (f"nvidia-cuda-{name}-cu12" for name in ("cupti", "runtime", "nvcc"))
    call("pip", "install", "--quiet", "--target", tmp_path, *packages)
    folders = (f"-I{folder}" for folder in (ROOT, *tmp_path.glob("nvidia/*/include")))
    call("g++", "-std=c++17", "-fsyntax-only", *folders, ROOT / "tests/profile/declarations.cpp")


def test_a_git_url_without_nvcc_gives_what_needs_no_gpu(call, tmp_path):
    # A repository of the working tree, so that what is not yet committed is tested too.
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, timeout=60)
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email="]
    call(*git, "init", "--quiet")
    add = [*git, f"--work-tree={ROOT}", "update-index", "--add", "--remove", "-z", "--stdin"]
    subprocess.run(add, input=tracked, check=True, timeout=60)
    call(*git, "commit", "--quiet", "--message=All of it")

    install(call, f"git+{tmp_path.as_uri()}", CXX="no-compiler-is-needed")
    assert "That takes nvcc" in call("synclab", "run", "1", status=77)
    assert "takes a C++ compiler" in call("synclab", "exec", "true", status=2)
    assert "30 holds, 23 fails" in call("synclab", "claims", "recorded/h100")
    printed = call("synclab", "report", "recorded/h200")
    assert f"{call.home}/runs/recorded/h200/index.html" in printed
    assert call("synclab", "--version") == "synclab 0.2.0\n"
