import json
import sys
import textwrap

import pytest

PRELUDE = "import ctypes, os, sys, time; cuda = ctypes.CDLL('libcupti.so.13')\n"


@pytest.fixture
def cupti(toy, monkeypatch):
    if not (folder := toy.with_name("cupti")).is_dir():
        pytest.skip("the stand-in needs CUPTI 13's headers")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    return toy.with_name("profiled")


@pytest.fixture
def profiled(synclab, tmp_path):
    """Profiles a command into out/, and gives the profile with what was printed."""

    def run(*command, flags=(), status=0, **environment):
        done = synclab("profile", "--out", "out", *flags, "--", *command, **environment)
        assert done.returncode == status, done.stderr
        profile = json.loads((tmp_path / "out/profile.json").read_text())
        return profile | {"stdout": done.stdout, "screen": " ".join(done.stderr.split())}

    return run


@pytest.fixture
def script(tmp_path):
    """Writes a program for the stand-in. Its own text begins at line 2."""

    def write(text, name="main.py"):
        (tmp_path / name).write_text(PRELUDE + textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return sys.executable, name

    return write
