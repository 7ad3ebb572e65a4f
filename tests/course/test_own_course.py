"""An instructor's course, from `synclab new` to its handout and autograder."""

import queue
import re
import shutil
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest
import typer
from stand_ins import run_autograder

from synclab import paths
from synclab.cli.check import check
from synclab.cli.handout import handout
from synclab.cli.new import new_course, new_exercise
from synclab.cli.options import Runtime
from synclab.cli.prove import prove
from synclab.course.definition.course import find_course
from synclab.errors import BadInput, SynclabError
from synclab.toolchain.compilers import find_toolchain

pytestmark = pytest.mark.usefixtures("can_compile")
SETTINGS = """name = "Week 3"
due = 2030-01-31T23:59:00+01:00
install_from = "/srv/course files/synclab.whl"

[exercises.21_scale]
checks = { whole_blocks = 3, any_length = 4.5 }
hidden_checks = ["any_length"]
hints = false
time_limit_s = 20

[exercises.01_timer]
points = 2
written_points = 1

[exercises.04_early_read]
hidden_checks = true
"""
WRONG = "21_scale/instructor/wrong_drops_the_last_block.cu"
SERIAL = "21_scale/instructor/wrong_one_thread.cu"


@pytest.fixture
def course(tmp_path, monkeypatch):
    new_course(tmp_path / "my course")
    monkeypatch.chdir(tmp_path / "my course")
    new_exercise("scale")
    return Path.cwd()


@pytest.fixture(scope="module")
def exported(tmp_path_factory, can_compile):
    """A course, with its handout in out/."""
    folder = tmp_path_factory.mktemp("week 3")
    new_course(folder)
    new_exercise("scale", folder)
    (folder / "course.toml").write_text(SETTINGS)
    own = folder / "21_scale"
    for name in ("given.cuh", "unused.hpp", "plan.png", "instructor/plan.png"):
        (own / name).touch()
    (own / "task.hpp").write_text((own / "task.hpp").read_text() + '#include "given.cuh"\n')
    (own / "README.md").write_text("![A plan](plan.png) ![](instructor/plan.png)")
    handout(folder / "out", course=folder)
    return folder


@pytest.fixture
def student(exported, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(exported / "out/exercises", tmp_path / "mine"))
    return Path.cwd()


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def test_a_new_exercise_is_proved_as_it_comes(course, capsys):
    prove(["scale"], seeds=1)
    said = capsys.readouterr().out
    assert f"Course: My course ({course})\nChecks: {paths.EXERCISES} and {course}\n" in said
    assert re.findall(r"(?m)^ok +(.*)", said) == [
        "21_scale/21_scale.cu fails whole_blocks, any_length (race): 0 of 4 points",
        "21_scale/instructor/solution.cu passes: 4 of 4 points",
        f"{WRONG} fails any_length (values): 2 of 4 points",
        f"{SERIAL} fails whole_blocks, any_length (parallel): 0 of 4 points",
    ]


@pytest.mark.corpus
def test_each_answer_with_another_verdict_than_is_due_is_named(course, capsys):
    own = course / "21_scale"
    right, wrong = (own / "instructor/solution.cu").read_text(), (course / WRONG).read_text()
    shutil.copy(own / "21_scale.cu", own / "instructor/solution.cu")
    (own / "21_scale.cu").write_text(right)
    (course / WRONG).write_text(wrong.replace("any_length", "whole_blocks"))
    (course / SERIAL).unlink()
    (own / "instructor/wrong_typo.cu").write_text("oops")
    with pytest.raises(SynclabError, match="4 of 4 answers did not get"):
        prove(["scale"], seeds=1)
    said = capsys.readouterr().out
    assert re.findall(r"(?m)^WRONG +21_scale/(.*), with seed 0:", said) == [
        "21_scale.cu passes its checks, so it is a solution",
        "instructor/solution.cu does not pass its checks",
        "instructor/wrong_drops_the_last_block.cu does not fail whole_blocks",
        "instructor/wrong_typo.cu does not run",
    ]
    assert "21_scale.cu:15" in said  # The copy that races.


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("instructor/solution.cu", "solution.cu", "21_scale has no solution"),
        ("instructor/solution.cu", "instructor/mine.cu", r"should .*mine\.cu pass\?"),
        ("21_scale.cu", "starter.cu", r"needs a starter: 21_scale\.cu"),
        ("task.hpp", "task.h", r"needs a task\.hpp"),
    ],
)
def test_an_exercise_that_lacks_a_file_is_not_proved(course, old, new, words):
    (course / "21_scale" / old).rename(course / "21_scale" / new)
    with pytest.raises(BadInput, match=words):
        prove(["scale"])


def test_a_header_that_only_the_starter_includes_is_not_handed_out(course):
    (course / "21_scale/sizes.h").touch()
    (course / "21_scale/21_scale.cu").write_text('#include "sizes.h"')
    with pytest.raises(BadInput, match=r"would lack .*sizes\.h\. Include it in task\.hpp"):
        handout(course / "out")


def test_a_renamed_exercise_is_told_of_its_old_name(course):
    (course / "21_scale").rename(course / "22_sum")
    (course / "course.toml").write_text("[exercises.22_sum]")
    with pytest.raises(BadInput, match=r"check\.cpp: kExercise has 21_scale for 22_sum"):
        check(runtime=Runtime.gpu_less)


def test_new_adds_to_the_settings_as_they_were_saved(course):
    saved = "name = 'é'\r\n[exercises.30_early]\r\npoints = 7".encode("utf-8-sig")
    (course / "course.toml").write_bytes(saved)
    new_exercise("30_early")
    new_exercise("Two streams")
    added = b"\r\n[exercises.31_two_streams]\r\npoints = 4\r\n"
    assert (course / "course.toml").read_bytes() == saved + added
    assert [terms.points for terms in find_course(None).terms.values()] == [7, 4]
    assert not [name for name, text in contents(course).items() if b"NN_name" in text]


def test_new_replaces_nothing(course, tmp_path):
    (course / "40_notes").mkdir()
    (course / "course.toml").write_text("exercises = { 01_timer = {} }")
    before = contents(course)
    for name, words in (
        ("scale", "already an exercise 21_scale"),
        ("timer", "already an exercise 01_timer"),
        ("../up", "letters, digits"),
        ("40_notes", "already there"),
        ("other", r"must list each exercise as \[exercises.NAME\]"),
    ):
        with pytest.raises(BadInput, match=words):
            new_exercise(name)
    with pytest.raises(BadInput, match="already there"):
        new_course(course)
    with pytest.raises(BadInput, match="synclab new course DIR"):
        new_exercise("other", tmp_path)
    assert contents(course) == before


def test_the_command_line_of_new(synclab):
    assert synclab("new", "course", "c").returncode == 0
    assert "c/21_sum/check.cpp" in synclab("new", "exercise", "sum", "--course", "c").stdout
    assert "No such command 'lab'" in synclab("new", "lab").stderr


@pytest.mark.corpus
def test_a_handout_holds_nothing_that_is_hidden(exported):
    files = contents(exported / "out/exercises")
    assert sorted(name for name in files if name.startswith(("21", "04"))) == [
        *(f"04_early_read/{name}" for name in ("04_early_read.cpp", "README.md", "hints.md")),
        "04_early_read/task.hpp",
        *(f"21_scale/{name}" for name in ("21_scale.cu", "README.md", "check.cpp", "given.cuh")),
        *(f"21_scale/{name}" for name in ("hints.md", "plan.png", "task.hpp")),
    ]
    for secret in (b"any_length", b"Wait for the stream after"):
        assert not [name for name, text in files.items() if secret in text]
    page = files["README.md"].decode()
    assert page.startswith("# Week 3\n")
    assert "\nSYNCLAB='/srv/course files/synclab.whl'\npip install \"$SYNCLAB\"" in page
    assert "synclab check 21 --hint 1" in page
    assert "Due 2030-01-31 at 23:59 UTC+01:00" in page
    assert re.findall(r"\| \[(\w+)\]\S+ \| (.*) \| (.*) \|", page) == [
        ("21_scale", "7.5", "0"),
        ("01_timer", "2", "1"),
        ("04_early_read", "1", "0"),
    ]
    with zipfile.ZipFile(exported / "out/autograder.zip") as archive:
        assert not [name for name in archive.namelist() if re.search("instructor|toml", name)]


def test_the_handout_and_the_autograder_carry_the_limits(exported, tmp_path):
    with zipfile.ZipFile(exported / "out/autograder.zip") as archive:
        archive.extractall(tmp_path)
    for folder in (exported / "out", tmp_path / "synclab/share"):
        (scale,) = find_course(folder).choose(["scale"])
        assert scale.limits.time_limit_s == 20


@pytest.mark.corpus
@pytest.mark.skipif(not shutil.which("cmake"), reason="there is no cmake")
def test_a_handout_builds_with_cmake_alone(student):
    headers = f"-DCUDA_INCLUDE={find_toolchain().headers}"
    for arguments in (
        ["-S", ".", "-B", "build", headers],
        ["--build", "build", "-j2", "--target", "01_timer_gpuless"],
    ):
        done = subprocess.run(["cmake", *arguments], capture_output=True, text=True, timeout=500)
        assert done.returncode == 0, done.stdout + done.stderr
    starter = subprocess.run("build/01_timer_gpuless", capture_output=True, text=True, timeout=60)
    assert starter.returncode == 1
    assert "01_timer: fail (gpu-less runtime" in starter.stdout


@pytest.mark.corpus
def test_a_student_gets_the_shown_checks_and_the_instructor_all(exported, student, capsys):
    shutil.copy(exported / WRONG, student / "21_scale/21_scale.cu")
    check(["scale", "4"], runtime=Runtime.gpu_less)
    said = capsys.readouterr().out
    assert f"Checks: {student}, less those that the instructor keeps\n" in said
    assert re.search(r"04_early_read +compiles\. Your instructor keeps its checks", said)
    assert "[#] 3 of 3 points" in said
    assert "Checks that your instructor keeps are worth 5.5 more." in said
    with pytest.raises(BadInput, match="21_scale has no hints"):
        check(["scale"], hint=1)

    with pytest.raises(typer.Exit):
        check(["scale"], runtime=Runtime.gpu_less, course=exported)
    said = capsys.readouterr().out
    assert f"Answers: {student}\n" in said
    assert re.search(r"21_scale +fail \(3 of 7.5 points\)\n +any_length: ", said)


def test_an_answer_whose_checks_are_all_hidden_is_still_compiled(student, capsys):
    (student / "04_early_read/04_early_read.cpp").write_text("int x = oops;")
    with pytest.raises(typer.Exit):
        check(["4"], runtime=Runtime.gpu_less)
    assert re.search(r"04_early_read\.cpp:1:9: error: .oops.", capsys.readouterr().out)


@pytest.mark.corpus
def test_the_autograder_gives_the_courses_points(exported, tmp_path):
    answers = {
        "21_scale.cu": exported / WRONG,
        "01_timer.cpp": paths.EXERCISES / "01_timer/instructor/solution.cpp",
        "04_early_read.cpp": paths.EXERCISES / "04_early_read/instructor/solution.cpp",
    }
    results = run_autograder(exported / "out/autograder.zip", answers, tmp_path)
    assert results["score"] == 6
    assert [(t["name"], t["score"], t["max_score"], t["visibility"]) for t in results["tests"]] == [
        ("21_scale", 3, 3, "visible"),
        ("21_scale: fail, with the hidden checks", 0, 4.5, "after_published"),
        ("01_timer: pass", 2, 2, "visible"),
        ("04_early_read", 0, 0, "visible"),
        ("04_early_read: pass, with the hidden checks", 1, 1, "after_published"),
    ]


@pytest.mark.corpus
def test_watch_checks_what_was_saved_however_it_was_saved(exported, student):
    command = [sys.executable, "-m", "synclab", "check", "--watch", "--runtime", "gpu-less"]
    heeding = ["env", "--default-signal=INT"]  # A shell's background job ignores it.
    process = subprocess.Popen([*heeding, *command, "1", "21"], stdout=subprocess.PIPE, text=True)
    lines = queue.Queue()
    reader = threading.Thread(target=lambda: list(map(lines.put, process.stdout)))
    reader.start()

    def screen():
        said = ""
        while "Waiting for you to save" not in said:
            said += lines.get(timeout=200)
        return said

    with process:
        try:
            assert "[..] 0 of 5 points" in screen()
            answer = student / "01_timer/01_timer.cpp"
            solution = (paths.EXERCISES / "01_timer/instructor/solution.cpp").read_text()
            (student / "21_scale/.#21_scale.cu").symlink_to("an editor's lock")
            draft = answer.with_name("draft.tmp")
            draft.write_text(solution, encoding="utf-8-sig", newline="\r\n")
            answer.rename(f"{answer}~")
            draft.rename(answer)
            said = screen()
            assert re.search(r"Saved at \S+: 01_timer\n21_scale +fail\n", said)
            assert "[.#] 2 of 5 points" in said

            (student / "01_timer/check.cpp").write_text("oops")
            assert "\n01_timer/check.cpp:1:1: error" in screen()
            Path("mine.cuh").write_text("oops")
            Path("21_scale/21_scale.cu").write_text('#include "../mine.cuh"')
            assert re.search(r"mine\.cuh:1:(1:)? error", screen())
            shutil.copy(exported / "21_scale/instructor/solution.cu", "mine.cuh")
            assert "[##] 5 of 5 points" in screen()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
            reader.join(30)
