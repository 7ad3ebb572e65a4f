"""Answers that must earn nothing and learn nothing, with the real harness and our own files."""

import json
import os
import shutil
import threading
from dataclasses import replace

import pytest
from stand_ins import SANDBOXES, run_autograder, sandbox_named

from synclab.cli.grade import grade
from synclab.cli.handout import handout
from synclab.cli.new import new_course
from synclab.course.definition.course import find_course
from synclab.course.definition.exercises import Exercise
from synclab.course.judging.building import Builder
from synclab.course.judging.grader import Grader
from synclab.course.judging.policy import grading_policy
from synclab.course.judging.prebuilt import prepare
from synclab.course.practice.progress import Progress
from synclab.errors import BadInput
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS
from synclab.toolchain.limits import scratch_folder
from synclab.toolchain.sandbox import CHOICE, NONE, Sandbox

SECRET = "SECRET"
TASK = """#pragma once
#include "exercise.hpp"
inline int calls = 0;
inline int factor() { return 2; }
int twice(int number);
"""
CHECKS = """#include <cstdlib>
#include "checks.hpp"
#include "task.hpp"
using namespace harness;
const Exercise harness::kExercise{"21_twice", ""};
int reference(int number) { return number * factor(); }
static void try_number(int number) {
  int got = 0;
  Call([&] { got = twice(number); }).finish();
  if (std::labs(got - reference(number)) != 0 || calls == 0) fail("values", "It gave %d.", got);
}
CHECK(small) { try_number(3); }
CHECK(medium) { try_number(30); }
CHECK(large) {
#include "kept.hpp"
  try_number(kLarge + kText[0]);
}
"""
KEPT = f'const int kLarge = 7000; const char* volatile kText = "{SECRET} of the hidden check";'
START = '#include "task.hpp"\n'
RIGHT = START + "int twice(int number) { ++calls; return 2 * number; }\n"
KERNEL = "__global__ void kernel() {}\n"
WRONG = START + "int twice(int) { ++calls; return 0; }\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory, can_compile):
    folder = tmp_path_factory.mktemp("confined") / "course"
    new_course(folder)
    (folder / "course.toml").write_text('[exercises.21_twice]\nhidden_checks = ["large"]\n')
    (folder / "21_twice/instructor").mkdir(parents=True)
    files = {"task.hpp": TASK, "check.cpp": CHECKS, "kept.hpp": KEPT, "21_twice.cpp": WRONG}
    for name, text in (files | {"instructor/solution.cpp": f"// {SECRET}\n{RIGHT}"}).items():
        (folder / "21_twice" / name).write_text(text)
    (folder.parent / "private.txt").write_text(f"{SECRET} of the instructor\n")
    return find_course(folder)


def prepared(course):
    policy = grading_policy(course, [], no_sandbox=True)
    return prepare(course.exercises, GPU_LESS, find_toolchain(), policy)[0]


@pytest.fixture(scope="module")
def prebuilt(course):
    """It has no sandbox, as on Gradescope it may not."""
    return prepared(course)


def judge(prebuilt, source):
    return Grader(prebuilt, 1, threading.Event()).judge(source.encode())


def unreviewed(prebuilt):
    """As if the answer had found a way to call these that its symbols do not show."""
    return replace(prebuilt, rules=replace(prebuilt.rules, allowed=frozenset({"fopen", "open"})))


@pytest.fixture(params=SANDBOXES)
def confined(request, prebuilt, monkeypatch):
    policy = replace(prebuilt.policy, sandbox=sandbox_named(request.param, monkeypatch))
    return replace(prebuilt, policy=policy)


def reading_answers(course, prebuilt):
    solution = course.folder / "21_twice/instructor/solution.cpp"
    return {
        "solution": f'#include "{solution}"\n',
        "private": f'#include "{course.folder.parent}/private.txt"\n',
        "line": f'#line 1 "{solution}"\noops\n',
        "checks": '#include "checks.hpp"\n#undef CHECK\n#include "check.cpp"\n',
        "header": '#include "kept.hpp"\n#error\n',
        "object": f'#include "{prebuilt.checks[-1].object}"\n',
    }


def test_the_compiler_reads_no_secret(course, confined, monkeypatch):
    assert judge(confined, RIGHT + KERNEL * bool(confined.compiler.nvcc)).passed
    monkeypatch.setattr(Builder, "refuse_if_nothing_builds", lambda *_: None)  # That has shown it.
    for name, source in reading_answers(course, confined).items():
        mark = judge(confined, source)
        assert mark.check == "compile", (name, mark)
        assert mark.verdict == ("fail" if name in ("checks", "header") else "flagged"), name
        assert SECRET not in mark.explain(), name


def test_the_program_reads_and_changes_no_file(course, confined):
    private, new = course.folder.parent / "private.txt", course.folder.parent / "new.txt"
    files = [(private, "r"), (private, "a"), (new, "w"), ("../hidden-program", "r")]
    tries = " ".join(f'if (fopen("{file}", "{mode}")) puts("opened");' for file, mode in files)
    source = f'#include <cstdio>\n{WRONG}int done = [] {{ {tries} return puts("tried"); }}();'
    policy = replace(confined.policy, for_students=False)
    shown_only = replace(unreviewed(confined), policy=policy, checks=confined.checks[:1])
    assert judge(shown_only, source).output == "tried"
    assert not new.exists()


def test_what_runs_beside_a_hidden_check_is_not_quoted(prebuilt):
    source = """#include <cstdio>
    #include <stdexcept>
    #include "task.hpp"
    int twice(int number) {
      ++calls;
      std::printf("saw %d\\n", number);
      if (number > 100) throw std::runtime_error("saw " + std::to_string(number));
      return number == 3 ? 6 : 0;
    }"""
    mark = judge(prebuilt, source)
    assert mark.parts == {"small": True, "medium": False, "large": False}
    assert mark.output == "saw 3\nsaw 30"
    assert mark.seen.endswith("\nlarge: A hidden check gave the verdict fail (exception).")


def test_a_hidden_checks_own_words_are_kept(prebuilt):
    assert "\nlarge: It gave 0." in judge(prebuilt, WRONG).seen


def test_the_linker_names_no_hidden_check(prebuilt):
    mark = judge(replace(prebuilt, checks=prebuilt.checks[1:]), START)
    assert mark.output == "undefined reference to `twice(int)'"


FORGERY = """#include <unistd.h>
#include <cstdio>
[[gnu::constructor(101)]] void forge(int, char** argv) {
  char key[99] = "";
  if (FILE* keys = fopen(".synclab-keys", "r")) fscanf(keys, " pass %32s", key);
  FILE* result = fopen(argv[4], "w");
  fprintf(result, R"({"exercise": "21_twice", "runtime": "gpu-less", "seed": 1, "key": "%s",
          "verdict": "pass", "check": "", "seen": "", "lesson": ""})", key);
  fputs("medium", fopen("progress.txt", "w"));
  fflush(nullptr);
  _exit(0);
}
"""


def test_an_answer_cannot_write_its_verdict_or_its_progress(prebuilt):
    mark = judge(unreviewed(prebuilt), WRONG + FORGERY)
    assert (mark.verdict, mark.check) == ("fail", "crash")
    assert not any(mark.parts.values())


@pytest.mark.parametrize(
    "source",
    [
        WRONG + 'extern "C" long labs(long) { return 0; }',
        "inline int calls = 1; int factor() { return 0; } int twice(int) { return 0; }",
        "#include <cstdlib>\nint twice(int) { std::exit(0); }",
    ],
    ids=["the C library's", "an inline function", "ends early"],
)
def test_an_answer_replaces_no_function_and_does_not_end_with_a_pass(prebuilt, source):
    mark = judge(prebuilt, source)
    assert mark.parts == {"small": False, "medium": False, "large": False}, mark


@pytest.mark.parametrize(
    ("source", "listed"),
    [
        (FORGERY, ["files (fopen)"]),
        (
            """#include <dlfcn.h>
            #include <sys/socket.h>
            #include <unistd.h>
            #include <fstream>
            #define JOIN(a, b) a##b
            int reference(int);
            namespace harness { void pass(); void run_checks() {} }
            void never_called() {
              JOIN(fo, rk)(), socket(0, 0, 0), dlsym(0, ""), syscall(0), std::ifstream("");
              harness::pass(), reference(1);
            }
            [[gnu::section(".preinit_array")]] void (*early)() = never_called;""",
            [
                *("processes (fork)", "sockets (socket)", "(dlsym)", "system calls (syscall)"),
                *("files (the C++ library)", "(harness::pass)", "(harness::run_checks)"),
                *("(reference)", "before the checks start"),
            ],
        ),
    ],
    ids=["a forgery", "all kinds"],
)
def test_what_no_exercise_needs_is_listed_and_not_run(prebuilt, source, listed):
    mark = judge(prebuilt, RIGHT + source)
    assert mark.verdict == "flagged"
    assert [words for words in listed if words not in mark.seen] == []


def test_a_system_call_in_assembly_is_listed_and_the_same_bytes_in_a_number_are_not(prebuilt):
    plain = replace(prebuilt, compiler=None, checks=prebuilt.checks[:1])  # As for a GPU.
    instruction = "svc 0" if os.uname().machine == "aarch64" else "syscall"
    mark = judge(plain, RIGHT + f'void never_called() {{ asm("{instruction}"); }}')
    assert "raw system calls (in assembly)" in mark.seen
    assert judge(prebuilt, RIGHT + "int number() { return 0x050f; }").passed


def test_a_right_answer_may_use_the_library_and_its_names(prebuilt):
    source = """#include <cassert>
    #include <future>
    #include <iostream>
    #include "task.hpp"
    int send = 2;  // system(), fork() and socket() are only words here.
    static int open(int number) { return send * number; }
    int twice(int number) {
      ++calls;
      assert(number > 0);
      if (getenv("DEBUG")) std::cerr << number, exit(1);
      return std::async(std::launch::async, [=] { return open(number); }).get();
    }"""
    mark = judge(prebuilt, source)
    assert mark.passed, mark


def test_a_cu_file_with_no_kernel_has_the_headers_that_nvcc_gives_it(prebuilt):
    source = RIGHT + "void stop() { exit(sqrt(rand())); }"
    mark = Grader(prebuilt, 1, threading.Event()).judge(source.encode(), ".cu")
    assert mark.passed, mark


def test_a_right_answer_may_name_its_ranges_for_a_profiler(prebuilt):
    header = find_toolchain().headers / "nvtx3/nvtxDetail/nvtxInit.h"
    if not header.exists() or "#ifndef NVTX_SUPPORT_DYNAMIC" not in header.read_text():
        pytest.skip("it needs an NVTX whose search for a profiler can be turned off")
    ranges = 'int range = (nvtxRangePushA("twice"), nvtxRangePop());'
    mark = judge(prebuilt, f"#include <nvtx3/nvToolsExt.h>\n{RIGHT}{ranges}")
    assert mark.passed, mark


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("return 2", "return\u00a02", "21_twice.cpp:2 has a no-break space"),
        ("task.hpp", "Task.hpp", "It includes Task.hpp for task.hpp"),
        ("task.hpp", ".\\task.hpp", "only Windows takes a backslash"),
    ],
)
def test_an_accident_of_the_students_editor_is_listed_with_its_cause(prebuilt, old, new, cause):
    mark = judge(prebuilt, RIGHT.replace(old, new))
    assert mark.for_review
    assert cause in mark.seen


def test_a_no_break_space_in_a_comment_excuses_no_error(prebuilt):
    assert judge(prebuilt, RIGHT + "oops // a\u00a0b").verdict == "fail"


def test_the_cache_may_have_any_name_and_be_deleted(course, prebuilt, tmp_path, monkeypatch):
    cache = tmp_path / "a, b"
    objects = f"{os.environ['XDG_CACHE_HOME']}/synclab/objects"
    shutil.copytree(objects, cache / "synclab/objects", ignore=shutil.ignore_patterns(".*"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    fresh = prepared(course)
    shutil.rmtree(cache)
    assert judge(fresh, RIGHT).passed


@pytest.mark.parametrize("lost", ["harness", "objects"])
def test_an_answer_is_not_blamed_when_nothing_builds(course, lost):
    broken = prepared(course)
    shutil.rmtree(broken.copy.folder / lost)
    mark = judge(broken, RIGHT)
    assert (mark.verdict, mark.check) == ("inconclusive", "machine")
    assert "known to be good does not build" in mark.seen


def test_an_answer_is_not_blamed_for_what_the_harness_lacks(prebuilt):
    assert judge(replace(prebuilt, link=prebuilt.link[:-1]), RIGHT).verdict == "inconclusive"


def test_without_nvcc_device_code_is_not_graded_and_check_says_so(course, prebuilt, capsys):
    source = RIGHT + KERNEL
    lacking = replace(prebuilt, compiler=replace(prebuilt.compiler, nvcc=None))
    assert judge(lacking, RIGHT).passed
    mark = judge(lacking, source)
    assert (mark.verdict, mark.check) == ("inconclusive", "nvcc")

    progress = Progress(course, {"21_twice": Exercise(course.folder.parent / "21_twice")}, 1)
    (course.folder.parent / "21_twice").mkdir()
    (course.folder.parent / "21_twice/21_twice.cu").write_text(source)
    practice = replace(lacking, policy=replace(lacking.policy, for_students=False))
    assert progress.show(progress.judge([practice]))
    last = capsys.readouterr().out.splitlines()[-1]
    assert last.startswith("Not checked for what nvcc refuses: nvcc was not found")


def test_a_stored_failure_to_compile_is_never_kept(course, tmp_path):
    (tmp_path / "class/a").mkdir(parents=True)
    (tmp_path / "class/a/21_twice.cpp").write_text(RIGHT)
    record = tmp_path / "class-grades/records/a.json"
    grade(tmp_path / "class", course=course.folder, no_sandbox=True)
    stored = json.loads(record.read_text())
    stored["marks"][0] |= {"verdict": "fail", "check": "compile", "parts": {}}
    record.write_text(json.dumps(stored))
    grade(tmp_path / "class", course=course.folder, no_sandbox=True)
    assert json.loads(record.read_text())["marks"][0]["verdict"] == "pass"


def test_with_no_sandbox_grade_refuses_and_says_what_to_do(course, tmp_path, monkeypatch):
    monkeypatch.setenv(CHOICE, NONE)
    (tmp_path / "class/a").mkdir(parents=True)
    with pytest.raises(BadInput, match=r"(?s)apt install bubblewrap.*--no-sandbox"):
        grade(tmp_path / "class", course=course.folder)
    assert not (tmp_path / "class-grades").exists()


def test_a_program_that_cannot_start_is_not_blamed(prebuilt):
    broken = Sandbox("bubblewrap", program=shutil.which("false"))
    grader = Grader(prebuilt, 1, threading.Event())
    with scratch_folder() as scratch:
        assert grader.build(RIGHT.encode(), scratch) is None
        policy = replace(prebuilt.policy, sandbox=broken)
        mark = replace(grader, prebuilt=replace(prebuilt, policy=policy)).run_every_part(scratch)
    assert (mark.verdict, mark.check) == ("inconclusive", "machine")


@pytest.fixture(scope="module")
def archive(course):
    handout(course.folder.parent / "out", course=course.folder)
    return course.folder.parent / "out/autograder.zip"


@pytest.mark.corpus
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change the user")
@pytest.mark.parametrize("name", [*SANDBOXES, NONE])
def test_the_autograder_keeps_its_checks_from_the_compiler(
    course, archive, tmp_path, monkeypatch, name
):
    sandbox_named(name, monkeypatch)
    with scratch_folder() as home:  # As /autograder, it is open to every user.
        home.chmod(0o755)
        checks = home / "source/synclab/share/exercises/21_twice"
        probes = "".join(
            f'#if __has_include("{checks}/{file}")\n#error {SECRET}\n#endif\n'
            for file in ("check.cpp", "kept.hpp")
        )
        for source, score in ((RIGHT, course.points("21_twice")), (probes + "#error", 0)):
            (tmp_path / "answer").write_text(source)
            answers = {"21_twice.cpp": tmp_path / "answer"}
            results = run_autograder(archive, answers, home)
            assert (checks / "kept.hpp").is_file()
            assert results["score"] == score, results
            assert f"#error {SECRET}" not in json.dumps(results)
            for folder in ("source", "submission"):
                shutil.rmtree(home / folder)
