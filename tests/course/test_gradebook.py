"""From an export to the tables. Nothing is compiled: an answer's text says what it earns."""

import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from classes import lay_out, rows_of, table, zipped
from grading import SETTINGS, Grading, P, T, column

from synclab.errors import BadInput


@pytest.fixture
def grade(tmp_path, monkeypatch):
    return Grading(tmp_path, monkeypatch)


CANVAS = {
    f"ñzoë_1001_50001_{T}": b"pass",
    "ñzoë_1001_50002_20_pipe-1.cpp": b"values",
    f"lial_LATE_1002_50003_{T}": b"fail",
    "lial_LATE_1002_50004_notes.cpp": b"",
    f"wubo_1003_50005_{T}": b"unsupported",
}
CANVAS_ROSTER = """Student,ID,SIS User ID,SIS Login ID,Section
    Points Possible,,,,
"Ñ, Zoë",1001,007,zn,Mon
"Li, Al",1002,008,al,Mon
"Wu, Bo",1003,009,bw,Tue
"Absent, Cy",1004,010,ca,Tue
"""


def test_a_canvas_class_gets_points_and_a_table_to_import(grade, capsys):
    rows = grade(CANVAS, roster=CANVAS_ROSTER)
    assert ",".join(rows_of(grade.out / "grades.csv")[0]) == (
        "student,passed,not_judged,out_of,runtime,01_timer,20_pipe,to_review,points,"
        "points_possible,01_timer_points,20_pipe_points,written,adjustment,overridden,late,"
        "identical_to,name,id,section"
    )
    assert column(rows, "01_timer", "20_pipe", "points", "late", "id") == {
        "Absent, Cy": "missing missing 0  1004",
        "lial_1002": "fail missing 0 yes 1002",
        "wubo_1003": "unsupported missing 0  1003",
        "ñzoë_1001": "pass fail 5  1001",
    }
    assert rows["lial_1002"]["to_review"] == "Not graded, since they match no exercise: notes.cpp."
    assert rows_of(grade.out / "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Week 1"],
        ["Points Possible", "", "", "", "", "7.5"],
        ["Absent, Cy", "1004", "010", "ca", "Tue", "0"],
        ["Ñ, Zoë", "1001", "007", "zn", "Mon", "5"],
    ]
    said = capsys.readouterr().out
    assert "Course: Week 1" in said
    assert "No grade to import until you have reviewed them: lial_1002, wubo_1003." in said
    assert "Written answers with no mark in marks.csv count 0: lial_1002, " in said
    assert grade() == rows  # The roster is kept.
    assert len(grade.judged) == 4


def test_a_zipped_moodle_class_gets_a_worksheet(grade):
    files = {
        f"Zoë Ñ_2001_assignsubmission_file/{T}": b"pass",
        "Zoë Ñ_2001_assignsubmission_onlinetext/onlinetext.html": b"",
        "Al Li_2002_assignsubmission_file/work.zip": zipped({P: b"order"}),
    }
    lay_out(grade.folder, {"class.zip": zipped(files)})
    grade(export="class.zip", out=None)
    assert not (grade.out / "moodle.csv").exists()
    assert [row[1] for row in rows_of(grade.out / "canvas.csv")] == ["ID", "", "", ""]

    roster = "Identifier;Full name;Last modified (submission)\nParticipant 2003;Bo Wu;-\n"
    roster += "Participant 2001;Zoë Ñ;Monday, 5 October 2026, 2:03 PM\n"
    rows = grade(export="class.zip", roster=roster)
    assert column(rows, "late", "to_review") == {
        "Al Li_2002": " Not on the roster.",
        "Bo Wu": " The work of Al Li_2002 could be theirs.",
        "Zoë Ñ_2001": "yes ",
    }
    assert [row[:4] for row in rows_of(grade.out / "moodle.csv")] == [
        ["Identifier", "Full name", "Grade", "Maximum Grade"],
        ["Participant 2001", "Zoë Ñ", "2", "7.5"],
    ]


def test_sections_and_a_roster_give_both_tables(grade, capsys):
    files = {
        f"Section 1/al/{T}": b"pass",
        f"Section 2/al/{P}": b"order",
        f"Section 2/x/{T}": b"pass",
    }
    assert list(grade(files)) == ["al (Section 1)", "al (Section 2)", "x"]
    assert not (grade.out / "moodle.csv").exists()
    grade(
        roster="name,id,email,section\nAl,1,a@example.org,Section 1\nAl,2,b@example.org,Section 2"
    )
    assert [row[:4] for row in rows_of(grade.out / "moodle.csv")] == [
        ["Email address", "ID number", "Full name", "Grade"],
        ["a@example.org", "1", "Al", "2"],
        ["b@example.org", "2", "Al", "1.5"],
    ]
    assert rows_of(grade.out / "canvas.csv")[2:] == [
        ["Al", "", "1", "a@example.org", "Section 1", "2"],
        ["Al", "", "2", "b@example.org", "Section 2", "1.5"],
    ]
    assert "canvas.csv lacks those with no id for it: x." in capsys.readouterr().out


@pytest.mark.parametrize(("first", "ids"), [("1001", ["1004", "1001"]), ("77", ["", "1001"])])
def test_a_plain_rosters_ids_are_canvass_only_if_the_export_agrees(grade, first, ids):
    grade({f"lial_1001_50001_{T}": b"pass"}, roster=f"name,id\nAl Li,{first}\nCy Wu,1004")
    assert [row[1] for row in rows_of(grade.out / "canvas.csv")[2:]] == ids


def test_namesakes_get_no_grade_until_they_are_told_apart(grade):
    rows = grade({f"Al Li/{T}": b"pass"}, roster="name,email\nAl Li,a@x.org\nAl Li,b@x.org")
    assert column(rows, "to_review") == {
        "Al Li": "On the roster, this could be Al Li (a@x.org), Al Li (b@x.org).",
        "Al Li (a@x.org)": "The work of Al Li could be theirs.",
        "Al Li (b@x.org)": "The work of Al Li could be theirs.",
    }
    assert not (grade.out / "moodle.csv").exists()
    grade(roster="name,email,folder\nAl Li,a@x.org,\nAl Li,b@x.org,Al Li")
    graded = {row[0]: row[2] for row in rows_of(grade.out / "moodle.csv")[1:]}
    assert graded == {"a@x.org": "0", "b@x.org": "2"}


def test_marks_by_hand_count_and_outlast_a_regrade(grade):
    grade(CANVAS, roster=CANVAS_ROSTER)
    assert ",".join(rows_of(grade.out / "marks.csv")[0]) == (
        "student,name,01_timer_written,01_timer_override,20_pipe_override,adjustment,feedback"
    )
    entered = "Student;01 Timer written;01_timer_override;adjustment;feedback\r\n"
    entered += "ñzoë_1001;0,5;;-1;Say why.\r\nbw;;1,5;;\r\nAbsent, Cy;1;;;\r\n;;;;\r\n"
    grade.enter(entered)
    grade.version = "2"
    rows = grade({f"absentcy_LATE_1004_50009_{T}": b"pass"})
    assert column(rows, "points", "written", "overridden") == {
        "absentcy_1004": "3 1 ",
        "lial_1002": "0 0 ",
        "wubo_1003": "1.5 0 01_timer",
        "ñzoë_1001": "4.5 0.5 ",
    }
    assert rows["wubo_1003"]["01_timer"] == "unsupported"
    assert not rows["wubo_1003"]["to_review"]
    assert [row[-1] for row in rows_of(grade.out / "canvas.csv")[2:]] == ["3", "1.5", "4.5"]
    assert (grade.out / "marks.csv").read_bytes() == entered.encode()
    feedback = (grade.out / "feedback/ñzoë_1001.txt").read_text()
    assert "\n\nPoints: 4.5 of 7.5. That includes -1 by hand.\nSay why.\n" in feedback
    assert "01_timer: pass\n    Points: 2 of 2. Written answers: 0.5.\n" in feedback
    assert "| Its output." in feedback


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("student,01_timer_written\na,good", "line 2: 01_timer_written is 'good'"),
        ("student,01_timer_written\na,nan", "is 'nan'"),
        ("student,01_timer_written\na,15", "is 15, and must be from 0 to 1"),
        ("student,20_pipe_written\na,1", "is 1, and must be 0, as the course gives it no"),
        ("student,01_timer_override\na,-1", "is -1, and must be from 0 to 2"),
        ("student,adjustment\na,1,5", "line 2 has more cells"),
        ("student;adjustment\na;1,500", "is '1,500'"),
        ("student,adjustment\nb,1", "line 2: 'b' is not in the class"),
        ("student,adjustment\na,1\nA,2", "line 3: a has other marks in an earlier row"),
        ("who,adjustment\na,1", "no column named student"),
    ],
)
def test_a_mistake_in_the_marks_stops_the_run_before_it_grades(grade, text, words):
    before = grade({f"a/{T}": b"pass"})
    grade.enter(text)
    with pytest.raises(BadInput, match=words):
        grade({f"a/{T}": b"fail"})
    assert table(grade.out) == before
    assert len(grade.judged) == 1


def test_with_no_written_points_any_mark_counts_and_too_many_are_pointed_out(grade, capsys):
    (grade.folder / "course/course.toml").write_bytes(SETTINGS.replace(b"written_points = 1", b""))
    grade({f"a/{T}": b"pass", f"b/{T}": b"pass"})
    grade.enter("student,20_pipe_written\na,200\nb,1\n")
    assert column(grade(), "points") == {"a": "202", "b": "3"}
    assert "more than the full points: a." in capsys.readouterr().out


def test_names_that_a_spreadsheet_changed_and_a_mistyped_column(grade, capsys):
    grade({f"007/{T}": b"fail", f"=a/{T}": b"fail"})
    grade.enter("student,adjustment,01_timer_overide\n7,1,\n'=a,2,1\n")
    assert column(grade(), "points") == {"007": "1", "'=a": "2"}
    assert "column 3 (01timeroveride) is not one of the course's" in capsys.readouterr().out


def test_regrading_one_exercise_or_one_student_keeps_the_rest(grade):
    grade({f"a/{T}": b"fail", f"a/{P}": b"pass", f"b/{T}": b"pass"})
    rows = grade({f"a/{T}": b"pass", f"c/{T}": b"pass"}, "1", export="late")
    assert column(rows, "01_timer", "20_pipe", "points", "to_review") == {
        "a": "pass pass 6.5 ",
        "b": "pass missing 2 ",
        "c": "pass inconclusive 2 20_pipe: Not graded yet.",
    }
    assert [mark["verdict"] for mark in grade.record("a")["earlier"]] == ["fail"]
    row = grade(export="late")["a"]
    assert row["20_pipe"] == "pass"
    assert "20_pipe: The earlier mark stands, because its file is no longer" in row["to_review"]


def test_a_failure_to_judge_the_same_answer_keeps_its_mark_and_is_tried_again(grade):
    grade({f"a/{T}": b"pass"})
    grade.version, grade.verdict_for = "2", lambda *_: "inconclusive"
    row = grade()["a"]
    assert row["01_timer"] == "pass"
    assert "could not be judged again" in row["to_review"]
    grade.verdict_for = lambda *_: "fail"
    assert column(grade(), "01_timer", "to_review") == {"a": "fail "}


def test_a_student_keeps_their_row_and_seed_in_a_later_export(grade):
    grade({f"lial_1002_50003_{T}": b"fail", f"Section 1/bo/{T}": b"fail"})
    later = {"wual_LATE_1002_50009_work.zip": zipped({T: b"pass"}), f"bo/{T}": b"pass"}
    rows = grade(later, export="later")
    assert column(rows, "01_timer", "late") == {"bo": "pass ", "lial_1002": "pass yes"}
    assert sorted(grade.judged[:2]) == sorted(grade.judged[2:])


def test_namesakes_in_sections_graded_apart_stay_two(grade):
    grade({f"al/{T}": b"pass"}, export="Section 1")
    grade({f"al/{T}": b"fail"}, export="Section 2")
    rows = grade(export="Section 1")
    assert column(rows, "01_timer") == {"al": "pass", "al (Section 2)": "fail"}


def test_two_graders_at_once_lose_nothing(grade):
    lay_out(grade.folder / "class", {f"{n}/{name}": b"pass" for n in range(8) for name in (T, P)})
    together = threading.Barrier(2, timeout=60)  # Each has read the record before either writes.
    grade.verdict_for = lambda *_: together.wait() * "" + "pass"
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda choice: grade(None, choice, jobs=1), ["1", "20"]))
    assert column(table(grade.out), "points") == {str(n): "6.5" for n in range(8)}


def test_in_any_order_of_runs_the_table_has_each_last_mark(grade):
    generator, expected = random.Random(5), {}
    for run in range(12):
        chosen = generator.sample(["01_timer", "20_pipe"], generator.randint(1, 2))
        files = {}
        for student in generator.sample("abcd", 2):
            for exercise in generator.sample(["01_timer", "20_pipe"], generator.randint(1, 2)):
                verdict = generator.choice(["pass", "fail"])
                files[f"{student}/{exercise}.cpp"] = verdict.encode()
                if exercise in chosen:
                    expected[student, exercise] = verdict
        rows = grade(files, *chosen, export=f"run {run}")
        found = {(student, name): row[name] for student, row in rows.items() for name in row}
        assert {key: text for key, text in found.items() if text in ("pass", "fail")} == expected


def test_an_edited_table_is_kept_and_a_foreign_one_refused(grade, capsys):
    lay_out(grade.out, {"canvas.csv": CANVAS_ROSTER.encode()})
    with pytest.raises(BadInput, match=r"canvas\.csv is not a file that synclab wrote"):
        grade({f"a/{T}": b"fail"})
    (grade.out / "canvas.csv").unlink()
    grade()
    edited = (grade.out / "grades.csv").read_bytes().replace(b"fail", b"pass")
    (grade.out / "grades.csv").write_bytes(edited)
    assert grade()["a"]["01_timer"] == "fail"
    assert [file.read_bytes() for file in grade.out.glob("replaced/*")] == [edited]
    assert "The grades.csv that was there is now in replaced/" in capsys.readouterr().out


@pytest.mark.parametrize("options", [{}, {"shard": "1/1"}])
def test_a_comment_typed_into_a_feedback_file_is_kept(grade, capsys, options):
    grade({f"a/{T}": b"fail", f"b/{T}": b"fail"})
    (grade.out / "feedback/a.txt").write_text("See me.\n")
    grade({f"a/{T}": b"pass", f"b/{T}": b"pass"}, **options)
    assert [file.read_text() for file in grade.out.glob("replaced/*")] == ["See me.\n"]
    assert "The feedback that was there for a is now in replaced/" in capsys.readouterr().out
    assert "01_timer: pass" in (grade.out / "feedback/a.txt").read_text()


def test_an_old_copy_that_lost_is_named(grade):
    rows = grade({f"a/{T}": b"pass", "a/01_timer_old.cpp": b"fail", "b/01_timer_old.cpp": b"pass"})
    assert rows["a"]["to_review"].endswith("not the old copy: 01_timer_old.cpp.")
    assert "01_timer_old.cpp" in (grade.out / "feedback/a.txt").read_text()
    assert not rows["b"]["to_review"]


def test_control_bytes_in_a_name_reach_no_table(grade):
    grade({f"a\x1b[2Jb\x07/{T}": b"pass"})
    for name in ("grades.csv", "canvas.csv", "marks.csv"):
        assert rows_of(grade.out / name)[-1][0] == "a?[2Jb?"
    grade.enter("student,adjustment\na?[2Jb?,1\n")
    assert column(grade(), "points") == {"a?[2Jb?": "3"}


def test_an_accented_students_record_is_found_in_an_ascii_locale(grade):
    grade({f"Zoë Ñ/{T}": b"pass"})
    code = """import pathlib, sys
from synclab.course.gradebook.storage import Gradebook
gradebook = Gradebook(pathlib.Path(sys.argv[1]))
(record,) = gradebook.records()
print(sys.getfilesystemencoding(), gradebook.record_of(record.student) == record)"""
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", code, grade.out]
    assert subprocess.check_output(command, env=ascii_only, timeout=120) == b"ascii True\n"


def test_grades_are_not_mixed_with_the_default_courses_by_mistake(grade):
    grade({f"a/{T}": b"pass"})
    with pytest.raises(BadInput, match="holds grades of the course 'Week 1'"):
        grade(course=None)


def test_only_long_identical_answers_are_pointed_out(grade):
    code = "pass " + "".join(f"int x{n} = f({n});\n" for n in range(12))
    copy = code.replace("\n", " // Mine.\r\n\t").replace(" = ", "/* */=")
    answers = {"a": code, "b": copy, "c": code + "int y;", "d": "pass", "e": "pass"}
    rows = grade({f"{name}/{P}": text.encode() for name, text in answers.items()})
    twins = {"a": "20_pipe: b.", "b": "20_pipe: a.", "c": "", "d": "", "e": ""}
    assert column(rows, "identical_to") == twins
    assert "<li>20_pipe: a; b</li>" in (grade.out / "index.html").read_text()


def test_the_page_puts_the_commonest_failure_first(grade):
    files = {f"{name}/{P}": b"values" for name in ("a", "<i>b")} | {f"c/{P}": b"pass"}
    grade(files | {f"a/{T}": b"fail", f"c/{T}": b"unsupported"})
    page = (grade.out / "index.html").read_text()
    order = [">values<", "2 of 3", "&lt;b&gt;Wrong", "&lt;i&gt;b; a", ">waits<", "1 of 1"]
    assert sorted(order, key=page.index) == order
    assert "<i>" not in page
    assert ">order<" not in page
