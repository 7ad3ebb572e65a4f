"""kernel_contract.cu on the GPU-less runtime. test_gpu_kernel_contract.py is its twin."""

from pathlib import Path

import pytest
from programs import build_quickly, scenarios_in

SOURCE = Path(__file__).with_name("kernel_contract.cu")


@pytest.fixture(scope="module")
def program(can_compile, tmp_path_factory):
    return build_quickly(SOURCE, tmp_path_factory.mktemp("contract"))


@pytest.mark.parametrize("scenario", scenarios_in(SOURCE), ids=str)
def test_the_gpu_less_runtime_keeps_the_contract(program, scenario):
    outcome, printed = scenario.run(program)
    assert printed == "ok\n"
    assert {(one.severity, one.kind) for one in outcome.problems} == scenario.expected
