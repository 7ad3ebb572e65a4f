"""The Python line of a thread that is outside CUDA, and the places of Python's stacks."""

import json
import sys
import types
from pathlib import Path

import pytest

from synclab.profile.recording.python_frames import Code, line_at
from synclab.profile.recording.recorder import MAX_HISTORY, add_entry, is_due
from synclab.stacks.cells import Cell, in_cells
from synclab.stacks.frames import Frame, Place
from synclab.stacks.python import python_place

VERSION = 100 * sys.version_info.major + sys.version_info.minor


def test_every_instructions_line_is_pythons_own():
    codes = [compile(Path(json.decoder.__file__).read_text(), "a.py", "exec")]
    codes += [compile("x = [\n" + "\n" * 5000 + "f(1)]\ng(x)", "b.py", "exec")]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, types.CodeType)]
        ours = Code("", "", code.co_firstlineno, code.co_linetable, False)
        for offset, _, line in code.co_lines():
            assert line is None or line_at(ours, offset, VERSION) == line
    assert len(codes) > 10


def test_a_users_wrapper_is_skipped_where_it_only_passes_the_call_on(tmp_path):
    (file := tmp_path / "a.py").write_text("result = step(*args, **kwargs)\nsynchronize()\n")
    library, caller = Frame("item", "/site-packages/t/t.py", 5), Frame("main", str(file), 9)

    def line_of(line):
        return python_place([library, Frame("wrapper", str(file), line)], True, [caller]).line

    assert (line_of(1), line_of(2)) == (9, 2)


def test_a_notebooks_place_and_its_callers_are_named_by_their_cells():
    cells = {"/k/1.py": Cell(3, ["def f():\n", "    x.item()\n"]), "/k/2.py": Cell(7, ["f()"])}
    callers = Place("/k/2.py:1", "/k/2.py", 1), Place("a.py:4", "a.py", 4)
    place = in_cells(Place("/k/1.py:2", "/k/1.py", 2, callers=callers), cells)
    assert (place.site, place.source) == ("In[3]:2", "x.item()")
    assert [caller.site for caller in place.callers] == ["In[7]:1", "a.py:4"]


@pytest.mark.parametrize("samples", [100, 20_000])
def test_a_history_is_bounded_and_as_fine_at_its_end_as_before(samples):
    history = []
    for now_ns in range(samples):
        if is_due(history, now_ns):
            add_entry(history, (now_ns, 0))
    times = [when_ns for when_ns, _ in history]
    assert len(history) <= MAX_HISTORY
    assert max(b - a for a, b in zip(times, [*times[1:], samples], strict=True)) <= samples / 100
