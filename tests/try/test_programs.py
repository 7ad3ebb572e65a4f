import pytest
from programs import cases

from synclab.gpuless.refusals import Unsupported
from synclab.toolchain.compilers import find_toolchain
from synclab.try_.build import build_gpu_less, run

pytestmark = pytest.mark.usefixtures("toy", "built_once")


@pytest.fixture(scope="module")
def tools():
    return find_toolchain()


@pytest.mark.parametrize("case", cases("clean", "racy", "misuse", "warning"), ids=str)
def test_a_program_gets_its_report(case, tools, tmp_path):
    build_gpu_less(case.program, tools, tmp_path / "program")
    assert case.complaint(tmp_path / "program") == ""


@pytest.mark.parametrize("case", cases("clean"), ids=str)
def test_nvcc_accepts_a_right_program(case, tools, tmp_path):
    run([tools.nvcc, "-ptx", "--extended-lambda", "-DFIXED", case.file, "-o", tmp_path / "ptx"])
    assert ".target" in (tmp_path / "ptx").read_text()


@pytest.mark.parametrize("case", cases("unsupported"), ids=str)
def test_what_is_beyond_the_runtime_is_refused_by_name_and_line(case, tools, tmp_path):
    with pytest.raises(Unsupported) as refusal:
        build_gpu_less(case.program, tools, tmp_path / "program")
    name = case.file.read_text().splitlines()[0].removeprefix("// Refused: ")
    assert name in refusal.value.what
    assert any(f"{place}: " in str(refusal.value) for place in case.marked())
