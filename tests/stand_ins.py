"""What tests use in the place of a lab, and to watch the processes that they start."""

import subprocess
import sys
import time
from pathlib import Path

from synclab.paths import RECORDED

COPY_RECORDED = f"""
for flag; do out=${{flag#--benchmark_out=}}; done
echo "flags: $*"; echo "progress 1 2" >&2
cp "{RECORDED}/h100/$(basename "$0")".*[nv] "$(dirname "$out")"
"""


def on_machine(**context):
    """The recorded result, as if its machine were otherwise."""
    edits = (f"""-e '/^"{k}"/d' -e '/^"lab"/a "{k}": "{v}",'""" for k, v in context.items())
    return f'{COPY_RECORDED}sed -i {" ".join(edits)} "$out"\n'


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
