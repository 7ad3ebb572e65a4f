"""kernel_contract.cu on a GPU, and the mended programs that the reports are tested on."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from programs import NEEDS_NEWER_CUDA, REPORT_SCENARIOS, scenarios_in

from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import why_no_gpu
from synclab.try_.build import Program, build_for_gpu

CONTRACT = Path(__file__).with_name("kernel_contract.cu")


@pytest.mark.usefixtures("can_compile")
@pytest.mark.parametrize("source", [CONTRACT, *REPORT_SCENARIOS], ids=lambda file: file.stem)
def test_each_scenario_prints_ok_on_a_gpu(source, tmp_path):
    tools = find_toolchain()
    if reason := why_no_gpu(tools):
        pytest.skip(reason)
    build_for_gpu(Program([source], ["-std=c++17"]), tools, tmp_path / "program")

    def printed(name):
        command = [tmp_path / "program", name, "fixed"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        return done.stdout or f"status {done.returncode}"

    names = [scenario.name for scenario in scenarios_in(source)]
    with ThreadPoolExecutor(4) as pool:
        outputs = dict(zip(names, pool.map(printed, names), strict=True))
    fine = ("ok\n", f"status {NEEDS_NEWER_CUDA}")
    assert {name: text for name, text in outputs.items() if text not in fine} == {}
    assert "ok\n" in outputs.values()
