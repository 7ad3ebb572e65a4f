"""What tests use in the place of a lab or of Gradescope, and to watch their processes."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from synclab.paths import RECORDED
from synclab.toolchain.cache import cache_folder
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.sandbox import BUBBLEWRAP, CHOICE, LANDLOCK, find_sandbox

SANDBOXES = (BUBBLEWRAP, LANDLOCK)
COPY_RECORDED = f"""
for flag; do out=${{flag#--benchmark_out=}}; done
echo "flags: $*"; echo "progress 1 2" >&2
cp "{RECORDED}/h100/$(basename "$0")".*[nv] "$(dirname "$out")"
"""


def on_machine(**context):
    """The recorded result, as if its machine were otherwise."""
    edits = (f"""-e '/^"{k}"/d' -e '/^"lab"/a "{k}": "{v}",'""" for k, v in context.items())
    return f'{COPY_RECORDED}sed -i {" ".join(edits)} "$out"\n'


def sandbox_named(name, monkeypatch):
    """Makes it this machine's only sandbox. The test is skipped where it cannot run."""
    monkeypatch.setenv(CHOICE, name)
    if (sandbox := find_sandbox()).name != name:
        pytest.skip(sandbox.why_none)
    return sandbox


def run_autograder(archive, answers, home):
    """Its results. `answers` gives the file for each name that is handed in."""
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(home / "source")
        for script in ("setup.sh", "run_autograder"):
            assert opened.getinfo(script).external_attr >> 16 & 0o111 == 0o111
    shutil.copy(home / "source/run_autograder", home)
    (home / "submission").mkdir()
    for name, file in answers.items():
        shutil.copy(file, home / "submission" / name)
    (home / "submission_metadata.json").write_text('{"users": [{"id": 1234}]}')

    # In place of setup.sh, which needs a network: this machine's headers, the objects that are
    # already compiled, and a Python that sees no installed package.
    (home / "source/cache").symlink_to(cache_folder().parent)
    (home / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    (home / "python3").chmod(0o755)
    changes = {"PATH": f"{home}:{os.environ['PATH']}"}
    changes["CUDA_HOME"] = str(find_toolchain().headers.parent)
    subprocess.run(["bash", "run_autograder"], cwd=home, env=os.environ | changes, timeout=600)
    return json.loads((home / "results/results.json").read_text())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def is_gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def has_driver():
    probe = [sys.executable, "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')"]
    return subprocess.run(probe, capture_output=True, timeout=60).returncode == 0
