"""Each program of the lesson on kernels has a fault, which its section's diff mends."""

import re

import pytest
from small_diffs import edited

from synclab import paths

LESSON = (paths.ROOT / "docs/kernels.md").read_text()
PROGRAMS = paths.EXAMPLES / "kernels"
SECTION = r"(?ms)^## .*?\[(\w+)\.cu\].*?^```diff\n(.*?)\n```"
DIFFS = dict(re.findall(SECTION, LESSON))


def test_each_program_has_a_section_whose_diff_fits_it():
    assert sorted(DIFFS) == sorted(file.stem for file in PROGRAMS.glob("*.cu"))
    for name, diff in DIFFS.items():
        source = (PROGRAMS / f"{name}.cu").read_text()
        assert edited(source, diff) != source


def test_the_command_prints_the_lesson(synclab):
    said = synclab("lesson", "kernels").stdout
    assert "Order inside a kernel" in said
    assert str(PROGRAMS / "barrier.cu") in said


@pytest.mark.corpus
@pytest.mark.usefixtures("can_compile")
@pytest.mark.parametrize("name", DIFFS)
def test_a_program_fails_until_its_diff_is_applied(name, synclab, tmp_path):
    before = synclab("try", PROGRAMS / f"{name}.cu")
    assert before.returncode == 1, before.stdout + before.stderr
    heading = re.findall(r"(?m)^## (.*)", LESSON.partition(f"[{name}.cu]")[0])[-1]
    assert f'Why: synclab lesson kernels, under "{heading}"' in before.stderr

    mended = tmp_path / "mended.cu"
    mended.write_text(edited((PROGRAMS / f"{name}.cu").read_text(), DIFFS[name]))
    after = synclab("try", mended)
    assert after.returncode == 0, after.stdout + after.stderr
    assert re.search(r" is (\d+), and should be \1\.", after.stdout)
