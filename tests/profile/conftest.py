import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from synclab.profile.analysis.analyse import analyse
from synclab.profile.analysis.model import Profile
from synclab.profile.folder import load_profile, load_recording

RECORDINGS = Path(__file__).with_name("recordings")
# What every program of these tests may use. They wait for events, and never for a length of time.
HELPERS = """
import ctypes, os, signal, sys, threading, time
signal.alarm(200)
def profile_text():
    return open("out/profile.json").read() if os.path.exists("out/profile.json") else ""
def until(condition, step=lambda: time.sleep(0.02)):
    steps = 0
    while not condition():
        step()
        steps += 1
    return steps
def burn(name, seconds):
    ctypes.CDLL(None).prctl(15, name)
    until(lambda: time.thread_time() > seconds, lambda: 3**9999)
def until_sampled(seconds):
    import json
    def is_seen(thread):
        return thread["tid"] == threading.get_native_id() and thread["cpu_s"] > seconds - 0.03
    until(lambda: any(map(is_seen, json.loads(profile_text() or "{}").get("threads", []))))
"""
# Loading the other commands and parsing the options would take longer than most of these programs.
DIRECT = """
import pathlib, sys, typer
from synclab.cli.profile import profile
try:
    profile(sys.argv[1:], pathlib.Path("out"))
except typer.Exit as end:
    sys.exit(end.exit_code)
"""


@dataclass
class Profiled:
    folder: Path
    profile: Profile
    stdout: str
    screen: str

    def calls(self, does="wait"):
        return {site.site: site.calls for site in self.profile.sites if site.does == does}

    @property
    def recording(self):
        return load_recording(self.folder / "recording.json.gz")

    def on_a_free_core(self):
        """Analyses the run as if it had never waited, so that the machine's load has no say."""
        recording = self.recording
        recording.ended_ns = recording.began_ns + int(1e9 * recording.cpu_s)
        return analyse(recording)


@pytest.fixture
def cupti(toy, monkeypatch):
    if not (folder := toy.with_name("cupti")).is_dir():
        pytest.skip("the stand-in needs CUPTI 13's headers")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    return toy.with_name("profiled")


@pytest.fixture
def profiled(tmp_path):
    """Profiles a command into out/."""

    def run(*command, flags=(), status=0, **environment):
        start = ["-m", "synclab", "profile", "--out", "out", *flags] if flags else ["-c", DIRECT]
        done = subprocess.run(
            [sys.executable, *map(str, [*start, *command])],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=500,
        )
        assert done.returncode == status, done.stderr
        assert "not finished" not in done.stderr
        out = tmp_path / "out"
        return Profiled(out, load_profile(out), done.stdout, " ".join(done.stderr.split()))

    return run


@pytest.fixture
def script(tmp_path):
    """Writes a program, with the stand-in as `cuda` if asked. Its own text begins at line 2."""

    def write(text, name="main.py", cuda=True):
        first = f"exec({HELPERS!r})" + "; cuda = ctypes.CDLL('libcupti.so.13')" * cuda
        text = textwrap.dedent(text).lstrip("\n")
        (tmp_path / name).write_text(f"{first}\n{text}", encoding="utf-8")
        return sys.executable, name

    return write


@pytest.fixture(scope="session")
def recording():
    """Gives a fresh copy of a recording from a GPU, for a test to change."""
    return lambda name: load_recording(RECORDINGS / f"{name}.json.gz")


@pytest.fixture(scope="session")
def profile_of(recording):
    """Gives the profile of a recording from a GPU. The tests share it."""
    return cache(lambda name: analyse(recording(name)))
