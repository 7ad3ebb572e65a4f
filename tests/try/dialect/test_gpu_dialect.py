"""The programs that say what a GPU does are held to a GPU."""

import subprocess
from pathlib import Path

import pytest

from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import why_no_gpu
from synclab.try_.build import Program, build_for_gpu


@pytest.mark.parametrize("name", ["declarations", "numbers", "two_passes"])
def test_a_gpu_does_what_the_program_expects(name, can_compile, tmp_path):
    tools = find_toolchain()
    if why := why_no_gpu(tools):
        pytest.skip(why)
    file = Path(__file__).with_name("programs") / f"{name}.cu"
    build_for_gpu(Program([file], []), tools, tmp_path / "program")
    printed = subprocess.check_output([tmp_path / "program"], text=True, timeout=60)
    assert printed == "once\n" * (name == "two_passes") + "ok\n"
