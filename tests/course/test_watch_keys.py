"""`synclab check --watch` in a terminal, and the order in which `check` takes the exercises."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from synclab import paths
from synclab.course.definition.exercises import Exercise, exercises_in
from synclab.course.practice.keys import MENU, Help
from synclab.course.practice.progress import in_path_order


@pytest.mark.usefixtures("can_compile")
def test_keys_give_hints_the_list_and_the_lesson_and_leave_the_terminal_as_it_was():
    ours, theirs = pty.openpty()
    before = termios.tcgetattr(theirs)
    command = [sys.executable, "-m", "synclab", "check", "2", "--watch", "--runtime", "gpu-less"]
    # Unlike a pipe, a terminal gives keys only to the session that it controls.
    process = subprocess.Popen(
        ["setsid", "--ctty", "--wait", *command],
        cwd=paths.ROOT,
        env=os.environ | {"TERM": "dumb", "NO_COLOR": "1"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )

    def screen(keys=""):
        os.write(ours, keys.encode())
        said = b""
        while MENU.encode() not in said:
            assert select.select([ours], [], [], 120)[0], said
            said += os.read(ours, 65536)
        return said.decode()

    try:
        assert "0 of 1 passed" in screen()
        assert "02_yield, hint 1 of" in screen("h")
        assert "02_yield, hint 2 of" in screen("xh")
        assert "Why is a core at 100%" in screen("r")
        assert "0 of 1 passed" in screen("l")
        os.write(ours, b"q")
        assert process.wait(60) == 0
        assert termios.tcgetattr(theirs) == before
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_an_instructors_exercise_shows_its_task_and_may_have_no_hints(tmp_path, capsys):
    exercise = Exercise(tmp_path / "31_own")
    exercise.folder.mkdir()
    (exercise.folder / "README.md").write_text("Mend the sum.")
    Help().hint(exercise)
    Help().lesson(exercise)
    said = capsys.readouterr().out
    assert "31_own has no hints." in said
    assert "Mend the sum." in said


def test_built_in_exercises_follow_the_lessons_unless_the_course_says_otherwise():
    built_in = exercises_in(paths.EXERCISES)
    ordered = in_path_order(built_in)
    assert [it.name for it in ordered[:3]] == ["03_pageable_copy", "02_yield", "01_timer"]
    assert len(ordered) == len(built_in)
    for own in (built_in[::-1], [*built_in, Exercise(Path("31_own"))]):
        assert in_path_order(own) == own
