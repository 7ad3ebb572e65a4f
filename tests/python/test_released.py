"""What was written against a release keeps working. released/ is never edited.

COMMIT.txt lists each module's names. COMMIT.zip holds that release's own files.
"""

import inspect
import os
import shutil
import subprocess
import sys
import zipfile
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

from synclab import paths

RELEASED = Path(__file__).with_name("released")
MODULES = [line.split() for line in (RELEASED / "cacd80b.txt").read_text().splitlines()]


@pytest.fixture
def released(tmp_path):
    with zipfile.ZipFile(RELEASED / "cacd80b.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize("entry", MODULES, ids=lambda entry: entry[0])
def test_every_name_resolves_and_takes_the_same_arguments(entry):
    module = import_module(entry[0])
    for signature in entry[1:]:
        name, called, arguments = signature.removesuffix(")").partition("(")
        found = attrgetter(name)(module)
        if called:
            old = [argument for argument in arguments.split(",") if argument]
            now = [p for p in inspect.signature(found).parameters.values() if p.name != "self"]
            now = [p for p in now if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
            assert [p.name for p in now[: len(old)]] == old, name
            assert all(p.default is not p.empty for p in now[len(old) :]), name


def test_a_moved_module_is_the_same_module():
    from synclab import loading
    from synclab.results import loading as moved

    assert loading is moved
    with pytest.raises(ModuleNotFoundError):
        import_module("synclab.never_released")


def test_lab_modules_of_the_release_draw_and_judge(released, small_run):
    shutil.copytree(paths.ROOT / "python", released / "python")
    run = small_run(labs=["01_memcpy", "05_launch_overhead"])
    command = [sys.executable, "-m", "synclab", "report", run]
    environment = os.environ | {"PYTHONPATH": str(released / "python")}
    subprocess.run(command, env=environment, check=True, timeout=300)
    assert len(list(run.glob("figures/*.png"))) == 7
    page = (run / "index.html").read_text()
    assert '<div class="claim holds" id="A5">' in page
    assert 'id="A6"' not in page  # So only the release's two modules were there.


@pytest.mark.usefixtures("toy")
def test_a_handout_of_the_release_is_checked(released, synclab):
    (released / "exercises").symlink_to(released / "handout/exercises")
    check = ["check", "--runtime", "gpu-less"]
    assert "0 of 1 passed" in synclab(*check, XDG_CACHE_HOME=released).stdout
    solution = paths.EXERCISES / "01_timer/instructor/solution.cpp"
    shutil.copy(solution, released / "exercises/01_timer/01_timer.cpp")
    assert "1 of 1 passed" in synclab(*check, XDG_CACHE_HOME=released).stdout
