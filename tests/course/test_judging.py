"""The grader's rules that need no compiler."""

from pathlib import Path

import pytest

from synclab.course.definition.exercises import Exercise
from synclab.course.definition.handed_out import shown_check_files
from synclab.course.definition.marks import Mark
from synclab.course.judging import messages
from synclab.course.judging.grader import with_order
from synclab.course.judging.symbols import LinkRules, name_parts
from synclab.toolchain.elf import GLOBAL, Symbol

UNCHECKED = "gpu\nThat was on the GPU, and its order was not checked. gpu-less"


@pytest.mark.parametrize(
    ("on_gpu", "order", "verdict", "seen"),
    [
        ("pass ", "fail race", "fail", "gpu-less"),
        ("fail values", "fail race", "fail", "gpu-less"),
        ("fail values", "pass ", "fail", "gpu"),
        ("pass ", "inconclusive threads", "inconclusive", "gpu-less"),
        ("pass ", "flagged symbols", "flagged", "gpu-less"),
        ("inconclusive gpu", "pass ", "inconclusive", "gpu"),
        ("pass ", "unsupported link", "unsupported", UNCHECKED),
        ("pass ", "fail hangs", "unsupported", UNCHECKED),
        ("fail values", "fail hangs", "fail", UNCHECKED),
    ],
)
def test_on_a_gpu_both_runs_have_their_say(on_gpu, order, verdict, seen):
    mark = with_order(
        Mark("01_x", "gpu", *on_gpu.split(" "), "gpu"),
        Mark("01_x", "gpu-less", *order.split(" "), "gpu-less"),
    )
    assert (mark.runtime, mark.verdict, mark.seen) == ("gpu", verdict, seen)


@pytest.mark.parametrize(
    ("symbol", "parts"),
    [
        ("_ZN7harness4passEv", ["harness", "pass"]),
        ("_ZNK7harness4Gate7startedEv", ["harness", "Gate", "started"]),
        ("_Z13launch_kernelP11CUstream_st", ["launch_kernel"]),
        ("_Z4scan6Camera", ["scan"]),
        ("_ZGVZN7gpuless3theI3LogEERT_vE3one", ["gpuless", "the"]),
        ("_ZNSt6vectorIiSaIiEED2Ev", ["std"]),
        ("_Znwm", ["_Znwm"]),
        ("fork", ["fork"]),
    ],
)
def test_a_symbols_name_is_read(symbol, parts):
    assert name_parts(symbol) == parts


def objection(name):
    return LinkRules().objection_to(Symbol(name, 0, GLOBAL, False, 0))


@pytest.mark.parametrize(
    "name",
    ["__open64_2", "fopen64", "_IO_popen", "__libc_system", "system@GLIBC_2.2.5", "__real_memcpy"],
)
def test_a_function_is_listed_under_any_of_its_names(name):
    assert objection(name)


@pytest.mark.parametrize(
    "name",
    ["exit", "__printf_chk", "sem_wait", "eventfd", "pipe", "prctl", "usleep", "mmap", "_ZSt4cout"],
)
def test_what_right_answers_use_is_not_listed(name):
    assert objection(name) == ""


def test_an_answer_may_call_only_what_the_tasks_code_declares():
    given, kept = "_Z6launchv", "_Z9referencev"
    harness = ["_ZN7harness4passEv", "_ZN7harness4failEv", "_ZN7harness4fillEv"]
    runtime = ["_ZN7gpuless7barrierEv", "_ZN7gpuless7deliverEv"]

    def defining(*names):
        return [Symbol(name, 0, GLOBAL, True, 0) for name in names]

    task = "void launch(int pass); namespace harness { void fill(); }  // reference, fail"
    dialect = "namespace gpuless { void barrier(bool fail, int reference); }"
    checks, rest = defining(given, kept), defining(*harness, *runtime)
    rules = LinkRules.of(checks, rest, frozenset(), task, dialect)
    assert rules.internal == {kept, *harness[:2], runtime[1]}


@pytest.mark.parametrize(
    ("error", "foreign"),
    [
        ("a.cu:1:10: fatal error: ../../b/a.cu: No such file or directory", "../../b/a.cu"),
        ("a.cu:1:10: fatal error: ../util.h: No such file or directory", ""),
        ("a.cu:1:10: fatal error: mine.cu: No such file or directory", ""),
        ("cc1.s:7: Error: file not found: /course/solution.cu", "/course/solution.cu"),
    ],
)
def test_a_reach_for_anothers_file_is_told_from_a_forgotten_one(error, foreign):
    assert messages.foreign_file(error, Path("/scratch"), [Path("/scratch")]) == foreign


def test_only_the_students_and_the_handouts_lines_are_quoted():
    own = "a.cu:3:1: error: no\n    3 | mine\n      | ^~~~"
    note = "/usr/include/x.h:9:2: note: candidate"
    output = f"{own}\n{note}\n    9 | theirs\n      | ^\n[...]\n   10 | theirs"
    kept = messages.quoting_only(output, Path("/scratch"), [Path("/scratch")])
    assert kept == f"{own}\n{note}\n[...]"


def test_a_header_that_only_a_hidden_block_includes_is_not_handed_out(tmp_path):
    checks = (
        '#include "all.hpp"\nCHECK(a) {\n#include "a.hpp"\n}\nCHECK(b) {\n#include "b.hpp"\n}\n'
    )
    files = {"check.cpp": checks, "task.hpp": "", "all.hpp": "", "a.hpp": "", "deep.hpp": ""}
    for name, text in (files | {"b.hpp": '#include "deep.hpp"'}).items():
        (tmp_path / name).write_text(text)

    def shown(hidden):
        return {file.stem for file in shown_check_files(Exercise(tmp_path), hidden)}

    assert shown(False) == {"check", "task", "all", "a", "b", "deep"}
    assert shown(["b"]) == {"check", "task", "all", "a"}
    assert shown(True) == {"task"}
