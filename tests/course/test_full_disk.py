"""A command that cannot write all of its files leaves none, so that it can be run again."""

import errno
from pathlib import Path

import pytest

from synclab.cli.new import new_course, new_exercise
from synclab.course import handout
from synclab.course.definition.course import find_course


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("command", ["course", "exercise", "handout"])
def test_a_disk_that_fills_at_any_file(tmp_path, monkeypatch, command):
    new_course(tmp_path / "course")
    course = find_course(tmp_path / "course")
    monkeypatch.setattr(handout, "refuse_solved_starters", lambda *_: None)
    run = {
        "course": lambda: new_course(tmp_path / "a/b"),
        "exercise": lambda: new_exercise("scan", tmp_path / "course"),
        "handout": lambda: handout.write_handout(course.exercises, tmp_path / "a/b", None, course),
    }[command]
    before, real_open = tree(tmp_path), Path.open

    def open_until_full(path, mode="r", *arguments, **options):
        file = real_open(path, mode, *arguments, **options)
        if "r" not in mode and next(room, None) is None:
            file.close()
            return real_open(Path("/dev/full"), "wb")
        return file

    monkeypatch.setattr(Path, "open", open_until_full)
    for files in [*range(10), 10_000]:
        room, problem = iter(range(files)), None
        try:
            run()
        except OSError as error:
            problem = error
        if not problem:
            break
        assert problem.errno == errno.ENOSPC
        assert tree(tmp_path) == before
    assert files
    assert not problem
