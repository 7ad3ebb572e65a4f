import pytest
from programs import cases, quick_tools

from synclab.gpuless.refusals import Unsupported
from synclab.try_.build import build_gpu_less

pytestmark = pytest.mark.usefixtures("can_compile")

QUICK = {
    "clean-course-habits",
    "racy-double-buffer",
    "racy-double-buffer-fixed",
    "misuse-dead_frame-returned",
    "warning-free-as-wait",
}
CASES = [
    pytest.param(case, id=str(case), marks=[] if str(case) in QUICK else [pytest.mark.corpus])
    for case in cases("clean", "racy", "misuse", "warning")
]


@pytest.mark.parametrize("case", CASES)
def test_a_program_gets_its_report(case, tmp_path):
    build_gpu_less(case.program, quick_tools(), tmp_path / "program")
    assert case.complaint(tmp_path / "program") == ""


@pytest.mark.parametrize("case", cases("unsupported"), ids=str)
def test_what_is_beyond_the_runtime_is_refused_by_name_and_line(case, tmp_path):
    with pytest.raises(Unsupported) as refusal:
        build_gpu_less(case.program, quick_tools(), tmp_path / "program")
    name = case.file.read_text().splitlines()[0].removeprefix("// Refused: ")
    assert name in refusal.value.what
    assert any(f"{place}: " in str(refusal.value) for place in case.marked())
