"""Marks, limits and `synclab grade`, on a toy course whose harness only speaks the protocol.

Its answers log their runs outside their folder, so most tests use no sandbox.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import pytest
from classes import table
from stand_ins import SANDBOXES, is_gone, sandbox_named, wait_for

from synclab import paths
from synclab.cli import grade as grade_command
from synclab.cli.grade import parse_shard
from synclab.course import gradescope
from synclab.course.definition.course import find_course
from synclab.course.definition.marks import Mark
from synclab.course.gradebook.storage import Gradebook
from synclab.course.judging import building, grader, running
from synclab.course.judging.grader import Grader
from synclab.course.judging.policy import Policy
from synclab.course.judging.prebuilt import prepare
from synclab.course.submissions.submission import Submission
from synclab.errors import BadInput
from synclab.toolchain.compilers import find_toolchain
from synclab.toolchain.gpu import GPU_LESS
from synclab.toolchain.limits import session_members
from synclab.toolchain.sandbox import NO_SANDBOX

grade = partial(grade_command.grade, no_sandbox=True)

HARNESS = r"""
#include <cstdio>
#include <cstring>
#include "checker/problems.hpp"
void gpuless::deliver(const Problem&) {}
int status_of_answer();
int main(int, char** argv) {
  const char* verdicts[] = {"pass", "fail", "", "inconclusive", "unsupported"};
  char keys[999] = "";
  std::fscanf(std::fopen(".synclab-keys", "r"), "%998c", keys);
  std::remove(".synclab-keys");
  const int status = status_of_answer();
  const char* key = std::strchr(std::strstr(keys, verdicts[status]), ' ') + 1;
  std::fprintf(std::fopen(argv[4], "w"),
               R"({"key": "%.32s", "verdict": "%s", "check": "toy", "seen": "Seed %s.",
                   "lesson": "03_event_timing"})", key, verdicts[status], argv[2]);
  return status;
}
"""
CHECKS = b"int answer(); int status_of_answer() { return answer(); }"
TASK = b"// An answer may call fopen() and fork()."
INCLUDES = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "unistd"))
FORMAT_1 = """{"format": 1, "student": "a", "seed": 7, "marks": [
  {"exercise": "01_timer", "runtime": "gpu-less", "verdict": "fail", "check": "waits",
   "seen": "It returned early.", "lesson": "03_event_timing", "output": "", "fingerprint": "0f"}]}
"""


def answer(body):
    return f"{INCLUDES}int answer() {{ {body} }}\n".encode()


def logging_to(log, body="return 0;"):
    """An answer that adds its process's id to the log whenever it runs."""
    return answer(f'FILE* f = fopen("{log}", "a"); fprintf(f, "%d ", getpid()); fclose(f); {body}')


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


@pytest.fixture(scope="module", autouse=True)
def course(tmp_path_factory, can_compile):
    folder = tmp_path_factory.mktemp("toy course")
    root = folder / "exercises"
    write(root / "harness/main.cpp", HARNESS.encode())
    for name in ("01_one", "02_two"):
        write(root / name / "check.cpp", CHECKS)
        write(root / name / "task.hpp", TASK)
        write(root / name / "instructor/solution.cpp", answer("return 0;"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paths, "EXERCISES", root)
        patch.chdir(folder.parent)
        patch.setenv("A_TOKEN", "1")
        yield root


@pytest.fixture(scope="module")
def prebuilts(course):
    return prepare(find_course(course).exercises, GPU_LESS, find_toolchain(), Policy(NO_SANDBOX))


@pytest.fixture
def mark_of(prebuilts):
    return Grader(prebuilts[0], 7, threading.Event()).judge


FORGED = json.dumps(json.dumps({"exercise": "01_one", "seed": 7, "verdict": "pass"}))
OUTCOMES = [
    ("return 0;", "pass", "toy", "Seed 7."),
    ("return 1;", "fail", "toy", "synclab lesson 03_event_timing"),
    ("return 4;", "unsupported", "toy", "not judged"),
    ("return oops;", "fail", "compile", "01_one.cpp:5:23: error: 'oops' was not declared"),
    ("int lost(); return lost();", "fail", "compile", "undefined reference to `lost()'"),
    ('int f() asm("cudaGraphicsMapResources"); return f();', "unsupported", "link", "cudaGraphics"),
    ("abort();", "fail", "crash", "Aborted"),
    ("exit(77);", "fail", "crash", "status 77"),
    (f"puts({FORGED}); exit(0);", "fail", "crash", "status 0"),
    ("atexit([] { fflush(0); _exit(0); }); return 1;", "fail", "crash", "status 0"),
    ('for (;;) puts("flood");', "fail", "output", "printed more than 1 MiB"),
    ("memset(malloc(600 << 20), 1, 600 << 20); pause();", "fail", "memory", "512 MiB"),
    ('for (FILE* f = fopen("f", "w");;) fprintf(f, "%9999d", 0);', "fail", "disk", "64 MiB"),
    (
        'for (int i = 0; i < 300; ++i) close(mkstemp(strdup("XXXXXX"))); pause();',
        "fail",
        "disk",
        "200",
    ),
    ('puts("\\x1b[2J\\xff"); return getenv("A_TOKEN") ? 1 : 0;', "pass", "toy", "| ?[2J\ufffd"),
]


@pytest.mark.parametrize(("body", "verdict", "check", "words"), OUTCOMES)
def test_whatever_an_answer_does_it_gets_a_clear_mark(mark_of, body, verdict, check, words):
    mark = mark_of(answer(body))
    assert (mark.verdict, mark.check, mark.runtime) == (verdict, check, "gpu-less")
    assert words in mark.explain()
    assert len(mark.output) < 4100


@pytest.mark.parametrize("name", SANDBOXES)
def test_the_limits_and_signals_are_seen_through_a_sandbox(prebuilts, name, monkeypatch):
    monkeypatch.setattr(running, "RUN", replace(running.RUN, threads=9, memory_mib=99))
    confined = replace(prebuilts[0], policy=Policy(sandbox_named(name, monkeypatch)))
    judge = Grader(confined, 7, threading.Event()).judge
    assert judge(answer("abort();")).seen == "It crashed: Aborted."
    assert judge(answer("for (int i = 0; i < 4; ++i) fork(); pause();")).check == "threads"
    hog = "if (!fork()) memset(malloc(200 << 20), 1, 200 << 20); pause();"
    assert judge(answer(hog)).check == "memory"


def test_address_space_that_is_only_reserved_is_not_counted(mark_of):
    reserve = "mmap(0, 64L << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)"
    body = f"void* p = {reserve}; usleep(100000); return p == MAP_FAILED;"
    assert mark_of(b"#include <sys/mman.h>\n" + answer(body)).verdict == "pass"


@pytest.mark.parametrize(
    ("limit", "change"), [("time", {"seconds": 1}), ("threads", {"threads": 3})]
)
def test_a_hang_is_stopped_with_its_children(mark_of, monkeypatch, tmp_path, limit, change):
    monkeypatch.setattr(running, "RUN", replace(running.RUN, **change))
    log = tmp_path / "log"
    mark = mark_of(logging_to(log, "fork(); fork(); setpgid(0, 0); pause();"))
    assert (mark.verdict, mark.check) == ("fail", limit)
    wait_for(lambda: all(map(is_gone, session_members(int(log.read_text())))))


def test_a_compiler_that_never_ends_is_stopped(mark_of, monkeypatch, tmp_path):
    monkeypatch.setattr(building, "BUILD", replace(building.BUILD, seconds=0.3))
    monkeypatch.setattr(building.Builder, "refuse_if_nothing_builds", lambda *_: None)
    os.mkfifo(tmp_path / "pipe")
    mark = mark_of(f'#include "{tmp_path}/pipe"'.encode())
    assert (mark.verdict, mark.seen) == ("fail", "The compiler did not end in 0.3 s.")


def test_the_solution_is_not_on_the_include_path(mark_of):
    assert "No such file" in mark_of(b'#include "instructor/solution.cpp"').output
    assert mark_of(b'#include "../01_one/instructor/solution.cpp"').verdict == "flagged"


def test_a_full_disk_is_not_the_students_fault(mark_of, monkeypatch):
    monkeypatch.setattr(grader, "RUN", replace(grader.RUN, disk_mib=1 << 40))
    with pytest.raises(BadInput, match="nearly full"):
        mark_of(answer("return 0;"))


def test_utf_16_is_named(mark_of):
    mark = mark_of(answer("return 0;").decode().encode("utf-16"))
    assert mark.verdict == "unreadable"
    assert "Save it as UTF-8" in mark.seen


def test_inconclusive_is_tried_again(mark_of, tmp_path):
    log = tmp_path / "log"
    assert mark_of(logging_to(log, "return 3;")).verdict == "inconclusive"
    assert len(log.read_text().split()) == 3
    assert mark_of(answer(f'return fopen("{tmp_path}/once", "wx") ? 3 : 0;')).verdict == "pass"


def test_a_fault_of_the_machine_is_tried_again_and_is_no_failure(mark_of, prebuilts, tmp_path):
    killed_once = f'if (fopen("{tmp_path}/once", "wx")) raise(SIGKILL); return 0;'
    assert mark_of(b"#include <signal.h>\n" + answer(killed_once)).verdict == "pass"

    log = tmp_path / "log"
    full = ["sh", "-c", f"echo >> {log}; echo 'as: No space left on device'; exit 1"]
    hindered = Grader(replace(prebuilts[0], compile=full, compiler=None), 7, threading.Event())
    mark = hindered.judge(answer("return 0;"))
    assert (mark.verdict, mark.check) == ("inconclusive", "machine")
    assert mark.seen == "The machine hindered it: No space left on device."
    assert log.read_text() == "\n" * 3


def test_helper_headers_count_in_check_and_in_grade(prebuilts, tmp_path):
    includes = b'#include "task.hpp"\n#include <beside.h>\n#include "../lib/far.h"\n'
    write(tmp_path / "01_one/01_one.cpp", includes + b"int answer() { return NEAR + FAR; }")
    write(tmp_path / "01_one/task.hpp", b"#error The course's own counts.")
    write(tmp_path / "01_one/beside.h", b"#define NEAR 0")
    write(tmp_path / "lib/far.h", b"#define FAR 0")

    def mark_at(place, earlier=None):
        submission = Submission.read([place], ["01_one"])
        return Grader(prebuilts[0], 7, threading.Event()).grade(submission, earlier)

    mark = mark_at(tmp_path / "01_one/01_one.cpp")
    assert mark.verdict == "pass"
    assert mark_at(tmp_path, mark) is mark
    write(tmp_path / "01_one/beside.h", b"oops")
    assert "\nbeside.h:1:1: error: 'oops'" in mark_at(tmp_path, mark).output


def test_a_class_gets_a_table_and_feedback(tmp_path, capsys):
    folder, long_name = tmp_path / "class", "é" * 127
    for student in ("Zoë Ñ", "=1+1", long_name):
        write(folder / student / "01_one.cpp", answer("return 0;"))
    write(folder / "Zoë Ñ/02_two.cpp", answer("return 4;"))
    write(folder / "=1+1/02_two.cpp", answer("abort();"))
    write(folder / "broken\x1b.zip", b"PK")
    grade(folder)

    out = tmp_path / "class-grades"
    rows = table(out)
    assert {name: list(row.values())[1:7] for name, row in rows.items()} == {
        "'=1+1": ["1", "0", "2", "gpu-less", "pass", "fail"],
        "Zoë Ñ": ["1", "1", "2", "gpu-less", "pass", "unsupported"],
        "broken?": ["0", "2", "2", "gpu-less", "unreadable", "unreadable"],
        long_name: ["1", "0", "2", "gpu-less", "pass", "missing"],
    }
    assert "is damaged" in rows["broken?"]["to_review"]
    said = capsys.readouterr().out
    assert "2 of 4 need your review" in said
    assert "\x1b" not in said
    assert len(list(out.glob("feedback/*"))) == 4

    seeds = {json.loads(file.read_text())["seed"] for file in out.glob("records/*")}
    assert len(seeds) == 4
    seed = json.loads((out / "records/Zoë Ñ.json").read_text())["seed"]
    feedback = (out / "feedback/Zoë Ñ.txt").read_text()
    assert feedback.startswith("Zoë Ñ: 1 of 2 passed, 1 not judged, on the gpu-less runtime.")
    assert f"--seed {seed}\n" in feedback
    assert f"Seed {seed}." in feedback


def test_only_what_changed_or_was_inconclusive_is_graded_again(course, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "EXERCISES", shutil.copytree(course, tmp_path / "exercises"))
    folder, bodies = tmp_path / "class", {"same": 0, "edited": 1, "unsure": 3}
    for student, status in bodies.items():
        write(folder / student / "01_one.cpp", logging_to(tmp_path / student, f"return {status};"))

    def runs():
        grade(folder, ["1"], out=tmp_path / "out")
        return [len((tmp_path / student).read_text().split()) for student in bodies]

    assert runs() == [1, 1, 3]
    write(folder / "edited/01_one.cpp", logging_to(tmp_path / "edited"))
    assert runs() == [1, 2, 6]
    assert table(tmp_path / "out")["edited"]["01_one"] == "pass"
    write(paths.EXERCISES / "01_one/task.hpp", TASK + b" The checks have changed.")
    assert runs() == [2, 3, 9]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_stops_its_answer_and_resumes(course, tmp_path, number):
    folder, done, stuck = tmp_path / "class", tmp_path / "done", tmp_path / "stuck"
    write(folder / "a/01_one.cpp", logging_to(done))
    write(
        folder / "a/02_two.cpp",
        logging_to(stuck, f'if (access("{stuck}.go", 0)) pause(); return 0;'),
    )
    script = "from synclab import paths; from synclab.cli import main; "
    script += "paths.EXERCISES = paths.Path(%r); main.main()"
    with subprocess.Popen(
        [sys.executable, "-c", script % str(course), "grade", folder, "--no-sandbox"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: stuck.exists() and stuck.read_text())
        process.send_signal(number)
        assert process.wait(20) != 0
    assert is_gone(stuck.read_text().strip())

    (tmp_path / "stuck.go").touch()
    grade(folder)
    assert table(tmp_path / "class-grades")["a"]["passed"] == "2"
    assert len(done.read_text().split()) == 1


def test_shards_grade_each_student_once_and_a_last_run_writes_the_table(tmp_path):
    folder, log = tmp_path / "class", tmp_path / "log"
    for student in "abc":
        write(folder / student / "01_one.cpp", logging_to(log))
    for shard in ("1/4", "2/4", "3/4", "4/4"):
        grade(folder, shard=shard)
    assert not (tmp_path / "class-grades/grades.csv").exists()
    assert len(log.read_text().split()) == 3
    grade(folder)
    assert list(table(tmp_path / "class-grades")) == ["a", "b", "c"]
    assert len(log.read_text().split()) == 3


@pytest.mark.parametrize("shard", ["0/4", "5/4", "1", "a/b"])
def test_a_bad_shard_is_refused(shard):
    with pytest.raises(BadInput, match="I/N"):
        parse_shard(shard)


def test_grades_are_not_written_among_the_submissions(tmp_path):
    write(tmp_path / "a/01_one.cpp", b"")
    with pytest.raises(BadInput, match="among the submissions"):
        grade(tmp_path, out=tmp_path / "grades")


def test_format_1_can_still_be_read(tmp_path):
    write(tmp_path / "records/a.json", FORMAT_1.encode())
    seen = "It returned early."
    mark = Mark("01_timer", "gpu-less", "fail", "waits", seen, "03_event_timing", "", "0f")
    assert Gradebook(tmp_path).marks_of("a") == {"01_timer": mark}


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (FORMAT_1.replace('"format": 1', '"format": 99'), "has format 99"),
        (FORMAT_1[:80], "is damaged"),
        (FORMAT_1.replace('"fail"', '"A+"'), "is damaged"),
    ],
)
def test_a_newer_or_damaged_record_is_refused_and_kept(tmp_path, record, words):
    write(tmp_path / "class/a/01_one.cpp", answer("return 0;"))
    write(tmp_path / "out/records/a.json", record.encode())
    with pytest.raises(BadInput, match=words):
        grade(tmp_path / "class", out=tmp_path / "out")
    assert (tmp_path / "out/records/a.json").read_text() == record


def test_the_autograder_reports_before_gradescope_would_stop_it(course, prebuilts, tmp_path):
    write(tmp_path / "submission/01_one.cpp", answer("pause();"))
    (tmp_path / "results").mkdir()
    gradescope.autograde(tmp_path, prebuilts, find_course(course), budget_s=0.5)
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert "NOT JUDGED: 01_one." in results["output"]
    names = [test["name"] for test in results["tests"]]
    assert names == ["01_one: inconclusive (NOT JUDGED)", "02_two: missing"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change the user")
def test_the_autograder_does_not_run_answers_as_root(course, tmp_path):
    write(tmp_path / "submission/01_one.cpp", answer("return geteuid() == 0 || getegid() == 0;"))
    (tmp_path / "results").mkdir()
    found = find_course(course)
    prebuilts = prepare(found.exercises, GPU_LESS, find_toolchain(), gradescope.policy_for(found))
    gradescope.autograde(tmp_path, prebuilts, found)
    assert json.loads((tmp_path / "results/results.json").read_text())["score"] == 1
