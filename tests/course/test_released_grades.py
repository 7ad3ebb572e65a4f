"""Grades that a release stored open whole, and can be regraded in place."""

import json
import zipfile
from pathlib import Path

import pytest
from classes import rows_of, table
from grading import Grading, column

from synclab.course.definition.marks import Mark
from synclab.course.gradebook.storage import Gradebook

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def grade(tmp_path, monkeypatch):
    return Grading(tmp_path, monkeypatch)


RELEASED_ROWS = {
    "canvas": {
        "studenta_1001_50001_01_timer.cpp": "pass pass",
        "studentb_LATE_1002_50003_work": "fail pass",
    },
    "moodle": {
        "Student A_2001_assignsubmission_file": "pass pass",
        "Student B_2002_assignsubmission_file": "fail pass",
    },
    "folders": {"Zoë Ñ": "pass pass", "studentb": "fail pass"},
    "sections": {"studenta": "pass pass", "studentb": "fail pass", "studentc": "pass missing"},
}


@pytest.fixture
def released(grade):
    """Exports, and what each release made of them."""
    for release, folder in ("cacd80b", "."), ("9df38c3", "9df38c3"):
        with zipfile.ZipFile(RELEASED / f"{release}_grades.zip") as archive:
            archive.extractall(grade.folder / folder)
    grade.verdict_for = lambda exercise, source: (
        "fail" if exercise == "01_timer" and b"Synchronize" not in source else "pass"
    )
    return grade.folder


@pytest.mark.parametrize("export", RELEASED_ROWS)
def test_a_regrade_into_grades_of_cacd80b_keeps_marks_seeds_and_rows(grade, released, export):
    grade.out = released / f"{export}-grades"
    before = {file.read_bytes() for file in grade.out.glob("records/*")}
    old = {record["student"]: record for record in map(json.loads, before)}
    for student, record in old.items():
        marks = {mark["exercise"]: Mark(**mark) for mark in record["marks"]}
        assert Gradebook(grade.out).marks_of(student) == marks
    old_table = (grade.out / "grades.csv").read_bytes()

    rows = grade(None, "1", export=export, course=None)
    for student in set(rows) & set(old):
        assert rows[student]["02_yield"] == "pass"  # Though it was not graded again.
    rows = grade(None, "1", "2", export=export, course=None)
    assert column(rows, "01_timer", "02_yield") == RELEASED_ROWS[export]
    for student in set(rows) & set(old):
        assert grade.record(student)["seed"] == old[student]["seed"]
        assert grade.record(student)["format"] == 3
    judged = {
        (mark["exercise"], record["seed"])
        for record in old.values()
        for mark in record["marks"]
        if mark["verdict"] in ("pass", "fail") and record["student"] != "Section 2"
    }
    assert judged <= set(grade.judged)
    assert {file.stem for file in grade.out.glob("feedback/*")} == set(rows)
    kept = {file.read_bytes() for file in grade.out.glob("replaced/*")}
    assert old_table in kept
    assert len(kept & before) == len(set(old) - set(rows))


def test_a_mark_of_cacd80b_that_the_checks_now_change_is_reported(grade, released, capsys):
    grade.out, grade.verdict_for = released / "folders-grades", lambda *_: "fail"
    rows = grade(None, "1", export="folders")
    assert column(rows, "01_timer", "02_yield", "points")["Zoë Ñ"] == "fail pass 0"
    assert [mark["verdict"] for mark in grade.record("Zoë Ñ")["earlier"]] == ["pass"]
    said = capsys.readouterr().out
    assert "Marks that a regrade changed are listed on the page: Zoë Ñ." in said
    assert "not in the course, and earn no points: 02_yield." in said


def test_grades_of_9df38c3_open_whole_and_gain_no_exercise(grade, released, capsys):
    grade.out = released / "9df38c3/canvas-grades"
    before, marks = table(grade.out), (grade.out / "marks.csv").read_bytes()
    seed = grade.record("ñzoë_1001")["seed"]
    rows = grade(export="9df38c3/canvas", course=None)
    assert rows == before
    assert {exercise for exercise, _ in grade.judged} == {"01_timer", "02_yield"}
    assert "To add one, name it: 03_pageable_copy, " in capsys.readouterr().out
    assert grade.record("ñzoë_1001")["seed"] == seed
    assert (grade.out / "marks.csv").read_bytes() == marks
    assert not list(grade.out.glob("replaced/*.json"))
    # That release kept no marks of the roster's. One student has an override, and one is excused.
    assert [row[0] for row in rows_of(grade.out / "canvas.csv")[2:]] == ["Li, Al"]
    grade(export="9df38c3/canvas", course=None, roster=released / "9df38c3/canvas.csv")
    assert [row[0] for row in rows_of(grade.out / "canvas.csv")[2:]] == ["Li, Al", "Ñ, Zoë"]

    grade(None, "3", export="9df38c3/canvas", course=None)
    rows = grade(export="9df38c3/canvas", course=None)
    assert rows["lial_1002"]["out_of"] == "3"


def test_what_9df38c3_gave_to_import_is_no_mark_by_hand(grade, released):
    grade.out = released / "9df38c3/canvas-grades"
    grade.enter("student,adjustment\nlial_1002,1\n")
    roster = (released / "9df38c3/canvas.csv").read_text().replace("al,Mon,", "al,Mon,0.50")
    grade(export="9df38c3/canvas", course=None, roster=roster)
    assert rows_of(grade.out / "canvas.csv")[2] == ["Li, Al", "1002", "008", "al", "Mon", "1"]


def test_a_student_whom_9df38c3_split_in_two_becomes_one(grade, released):
    grade.out = released / "9df38c3/moodle-grades"
    roster = "Identifier,Full name\nParticipant 208,Zoë Ñ\n"
    rows = grade(None, "2", export="9df38c3/week2", course=None, roster=roster)
    assert column(rows, "01_timer", "02_yield", "points") == {"Zoë Ñ_101": "pass pass 2"}
    assert rows_of(grade.out / "moodle.csv")[1][:3] == ["Participant 208", "Zoë Ñ", "2"]
