"""Finds out whether this machine can run a kernel, and whether it still can in a sandbox."""

import threading
from pathlib import Path

from synclab.errors import SynclabError
from synclab.toolchain.cache import build_once, cache_folder, digest
from synclab.toolchain.compilers import Toolchain, nvcc_command
from synclab.toolchain.limits import Ended, Limits, run_limited, scratch_folder
from synclab.toolchain.sandbox import NO_SANDBOX, Access, Sandbox
from synclab.toolchain.tool_files import tool_environment, tool_files

GPU, GPU_LESS = "gpu", "gpu-less"


def run_probe(tools: Toolchain, sandbox: Sandbox) -> Ended:
    source = Path(__file__).with_name("probe.cu")
    probe = cache_folder() / f"probe-{digest(tools.identity, source.read_bytes())}"
    build_once([*nvcc_command(tools), source], probe, threading.Event())
    access, limits = Access([*tool_files(tools), probe], gpu=True), Limits(60, memory_mib=4096)
    with scratch_folder() as scratch:
        return run_limited(
            [probe], scratch, limits, threading.Event(), tool_environment(), sandbox, access
        )


def failure_of(probe: Ended) -> str:
    return "" if probe.well else probe.output or "a test kernel did not finish"


def why_no_gpu(tools: Toolchain) -> str:
    """Returns why no kernel runs, or nothing if one does."""
    try:
        return failure_of(run_probe(tools, NO_SANDBOX))
    except SynclabError as error:
        return str(error)


def lost_in(sandbox: Sandbox, tools: Toolchain) -> str:
    """Returns what of a working GPU fails only in the sandbox, or nothing.

    Call why_no_gpu first: the driver may make its device files at its first use, which no sandbox
    would let it do.
    """
    if not sandbox.confines:
        return ""
    inside = run_probe(tools, sandbox)
    failed = [line for line in inside.output.splitlines() if line.endswith(" fails")]
    anyway = run_probe(tools, NO_SANDBOX).output if failed else ""
    return failure_of(inside) or "; ".join(line for line in failed if line not in anyway)
