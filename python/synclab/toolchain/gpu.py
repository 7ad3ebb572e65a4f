"""Whether this machine can run a kernel."""

import threading
from pathlib import Path

from synclab.errors import SynclabError
from synclab.toolchain.cache import build_once, cache_folder, digest
from synclab.toolchain.compilers import Toolchain, nvcc_command
from synclab.toolchain.limits import Limits, run_limited, scratch_folder

GPU, GPU_LESS = "gpu", "gpu-less"


def why_no_gpu(tools: Toolchain) -> str:
    """Empty if a kernel runs."""
    source = Path(__file__).with_name("probe.cu")
    probe = cache_folder() / f"probe-{digest(tools.identity, source.read_bytes())}"
    try:
        build_once([*nvcc_command(tools), source], probe, threading.Event())
    except SynclabError as error:
        return str(error)
    with scratch_folder() as scratch:
        ended = run_limited([probe], scratch, Limits(60, memory_mib=4096), threading.Event())
    return "" if ended.well else ended.output or "a test kernel did not finish"
