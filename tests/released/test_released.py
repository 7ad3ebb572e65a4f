"""What was written against a release keeps working. released/ is never edited.

COMMIT.txt lists each module's names. COMMIT.zip holds that release's own files.
"""

import shutil
import zipfile
from pathlib import Path

import pytest

from synclab import paths

RELEASED = Path(__file__).parent


@pytest.fixture
def released(tmp_path):
    with zipfile.ZipFile(RELEASED / "cacd80b.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.usefixtures("toy")
def test_a_handout_of_the_release_is_checked(released, synclab):
    (released / "exercises").symlink_to(released / "handout/exercises")
    check = ["check", "--runtime", "gpu-less"]
    assert "0 of 1 passed" in synclab(*check, XDG_CACHE_HOME=released).stdout
    solution = paths.EXERCISES / "01_timer/instructor/solution.cpp"
    shutil.copy(solution, released / "exercises/01_timer/01_timer.cpp")
    assert "1 of 1 passed" in synclab(*check, XDG_CACHE_HOME=released).stdout
