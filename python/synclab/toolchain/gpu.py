"""Finds out whether this machine can run a kernel."""

import threading
from pathlib import Path

from synclab.errors import SynclabError
from synclab.toolchain.cache import build_once, cache_folder, digest
from synclab.toolchain.compilers import Toolchain, nvcc_command
from synclab.toolchain.limits import Limits, run_limited, scratch_folder
from synclab.toolchain.sandbox import NO_SANDBOX, Access, Sandbox
from synclab.toolchain.tool_files import tool_environment, tool_files

GPU, GPU_LESS = "gpu", "gpu-less"


def why_no_gpu(tools: Toolchain, sandbox: Sandbox = NO_SANDBOX) -> str:
    """Returns why no kernel runs, outside the sandbox or in it, or nothing if one does."""
    source = Path(__file__).with_name("probe.cu")
    probe = cache_folder() / f"probe-{digest(tools.identity, source.read_bytes())}"
    try:
        build_once([*nvcc_command(tools), source], probe, threading.Event())
    except SynclabError as error:
        return str(error)
    access, limits = Access([*tool_files(tools), probe], gpu=True), Limits(60, memory_mib=4096)
    # The driver may make its device files at its first use, which no sandbox would let it do.
    for each in dict.fromkeys((NO_SANDBOX, sandbox)):
        with scratch_folder() as scratch:
            ended = run_limited(
                [probe], scratch, limits, threading.Event(), tool_environment(), each, access
            )
        if not ended.well:
            why = ended.output or "a test kernel did not finish"
            return f"in the sandbox ({each.describe()}), {why}" if each.confines else why
    return ""
