import subprocess
import sys

import pytest

from synclab.paths import ROOT


def satisfied(file, *extras):
    command = [sys.executable, ROOT / "cmake/requirements.py", "check", file, *extras]
    return subprocess.run(command, capture_output=True, timeout=120).returncode == 0


def test_a_python_that_has_everything_needs_no_installing():
    assert satisfied(ROOT / "pyproject.toml", "test")


@pytest.mark.parametrize("lacking", ["numpy>=999", "numpy >= 1, < 1.1", "nosuchpackage"])
def test_a_missing_or_unsuitable_package_is_noticed(tmp_path, lacking):
    file = tmp_path / "pyproject.toml"
    file.write_text(f"""[project]
dependencies = [
  'pillow',  # Any layout will do.
  "nosuchpackage; python_version > '3'",
]
optional-dependencies.more = ["{lacking}"]""")
    assert satisfied(file)
    assert not satisfied(file, "more")
