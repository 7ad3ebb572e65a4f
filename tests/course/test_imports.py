"""Whose grade Canvas and Moodle are given. In any doubt there is no row, and the grade stays."""

import json
import os
import random

import pytest
from classes import rows_of
from grading import Grading, P, T, column

from synclab.errors import BadInput

A = f"astudent_1001_501_{T}"
WORKSHEET = "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade)\n"


@pytest.fixture
def grade(tmp_path, monkeypatch):
    return Grading(tmp_path, monkeypatch)


def canvas_roster(*held, title="Week 1 (77)"):
    head = f"Student,ID,SIS User ID,SIS Login ID,Section,{title},Current Score (2026)\n"
    lines = [
        f'"Student, {name}",{1001 + at},,{name.lower()},Mon,{cell},55\n'
        for at, (name, cell) in enumerate(zip("ABCD", held, strict=False))
    ]
    return head + "    Points Possible,,,,,7.50,(read only)\n" + "".join(lines)


def worksheet(*people):
    """Each is a number, a name, and perhaps a group and a grade."""
    lines = ((*person, "", "")[:4] for person in people)
    return WORKSHEET + "".join(
        f"Participant {n},{name},,{g},{held},7.50,-\n" for n, name, g, held in lines
    )


def moodle(name, file=T, answer=b"pass"):
    return {f"{name}_assignsubmission_file/{file}": answer}


def for_canvas(grade):
    return {row[1] or row[0]: row[-1] for row in rows_of(grade.out / "canvas.csv")[2:]}


def for_moodle(grade):
    file = grade.out / "moodle.csv"
    return {row[0]: row[-3] for row in rows_of(file)[1:]} if file.exists() else {}


def test_excused_and_entered_marks_stay_and_only_a_sure_absence_is_0(grade, capsys):
    grade({A: b"pass"}, roster=canvas_roster("", "EX", "0.80", ""))
    assert for_canvas(grade) == {"1001": "2", "1004": "0"}
    assert rows_of(grade.out / "canvas.csv")[0][-1] == "Week 1 (77)"
    assert for_moodle(grade) == {"a": "2", "d": "0"}
    assert "stays unless you enter an override: Student, C." in capsys.readouterr().out
    grade.enter("student,01_timer_override\nb,1\nc,1\n")
    grade()
    assert for_canvas(grade) == {"1001": "2", "1003": "1", "1004": "0"}


def test_where_the_assignments_column_is_not_known_any_could_be_it(grade, capsys):
    files = {A: b"pass", f"bstudent_1002_502_{T}": b"pass"}
    for title in ("Lab (5)", "Lab"):
        grade(files, roster=canvas_roster("3", "EX", "0.80", "", title=title))
        assert for_canvas(grade) == {"1004": "0"}
        assert "The marks that the roster holds for 'Week 1' are not" in capsys.readouterr().out


@pytest.mark.parametrize("title", ["Quiz (5)", "Quiz"])
def test_a_mark_in_a_full_column_of_another_title_stays(grade, capsys, title):
    files = {A: b"pass", f"bstudent_1002_502_{T}": b"pass"}
    grade(files, roster=canvas_roster("3", "2.00", "5", "6", title=title))
    assert for_canvas(grade) == {"1002": "2"}
    said = capsys.readouterr().out
    assert "may be this assignment's, and that stays: Student, C; Student, D; astudent_1001" in said
    assert "or with a column Grade, which is empty if the assignment has no marks yet." in said


@pytest.mark.parametrize("titles", ["Quiz (4),Lab (5)", "Quiz,Lab"])
def test_a_mark_in_any_column_stays_until_the_assignments_is_known(grade, titles):
    lines = [f"name,Year,{titles}", "A,2026,4,", "B,2026,2,0.5", "C,2026,B+,2", "D,2026,,2"]
    grade({f"{name}/{T}": b"pass" for name in "ABCD"}, roster="\n".join(lines))
    assert for_canvas(grade) == {"D": "2"}
    grade(roster="\n".join([f"{lines[0]},Grade", *lines[1:]]))
    assert for_canvas(grade) == dict.fromkeys("ABCD", "2")


def test_an_override_replaces_a_mark_in_an_unknown_column_and_never_an_excuse(grade):
    grade({A: b"pass"}, roster=canvas_roster("3", "EX", title="Quiz (5)"))
    grade.enter("student,01_timer_override\na,1\nb,1\n")
    grade()
    assert for_canvas(grade) == {"1001": "1"}


def test_a_stored_roster_that_kept_only_some_marks_keeps_them_all_from_change(grade):
    grade({f"A/{T}": b"pass", f"B/{T}": b"pass"}, roster="name\nA\nB\n")
    stored = json.loads((grade.out / "class.json").read_text())
    for person, mark in zip(stored["roster"]["people"], ["2", ""], strict=True):
        del person["possible_grades"]
        person |= {"other_grade": mark, "open_grades": ""}
    (grade.out / "class.json").write_text(json.dumps(stored))
    grade()
    assert for_canvas(grade) == {"B": "2"}


def test_someone_excused_in_a_column_of_any_title_gets_no_0(grade):
    grade({f"A/{T}": b"pass"}, roster="name,Lab one\nA,\nB,Excused\nC,\n")
    assert for_canvas(grade) == {"A": "2", "C": "0"}


def test_a_mark_that_was_imported_earlier_is_replaced_and_one_by_hand_is_not(grade):
    files = {A: b"pass", f"bstudent_1002_502_{T}": b"pass"}
    grade(files, roster=canvas_roster("", "", ""))
    later = {f"{name}student_{1001 + at}_51{at}_{P}": b"pass" for at, name in enumerate("abc")}
    grade(later, roster=canvas_roster("2.00", "2.50", "0.00"))
    assert for_canvas(grade) == {"1001": "6.5", "1003": "4.5"}


@pytest.mark.parametrize("name", [f"anon_aB3x9_501_{T}", f"Alex Nickname/{T}"])
def test_work_of_someone_unknown_keeps_everyone_from_a_0(grade, name):
    rows = grade({name: b"pass", f"bstudent_1002_502_{T}": b"pass"}, roster=canvas_roster("", ""))
    assert for_canvas(grade) == {"1002": "2"}
    assert rows["Student, A"]["to_review"].endswith("could be theirs.")


def test_anonymous_work_goes_to_whom_a_folder_column_names(grade):
    grade({f"anon_aB3x9_501_{T}": b"pass"})
    assert for_canvas(grade) == {}
    grade(roster="Student,ID,Section,Folder\nA,1001,,anon_aB3x9\nB,1002,,\n")
    assert for_canvas(grade) == {"1001": "2", "1002": "0"}


@pytest.mark.parametrize(
    "files",
    [
        {"astudent_1001_501_timer.cpp": b"pass"},
        {"astudent_1001_501_answers.pdf": b""},
        {"astudent_1001_text.html": b""},
        {A: b"fail", "astudent_1001_502_01_timer_old.cpp": b"pass"},
        {A: b"unsupported"},
    ],
)
def test_work_that_waits_for_review_has_no_grade_until_an_override(grade, files):
    assert grade(files)["astudent_1001"]["to_review"]
    assert for_canvas(grade) == {}
    grade.enter("student,01_timer_override\nastudent_1001,1\n")
    grade()
    assert for_canvas(grade) == {"1001": "1"}


def test_a_0_waits_for_the_written_answers_mark(grade):
    grade({A: b"fail"})
    assert for_canvas(grade) == {}
    grade.enter("student,01_timer_written\nastudent_1001,0\n")
    grade()
    assert for_canvas(grade) == {"1001": "0"}


def test_an_export_of_part_of_the_class_gives_the_rest_no_0(grade):
    roster = "name,section,submitted\nA,Mon,\nB,Mon,\nC,Tue,\nD,Mon,2026-10-05 9:15\n"
    grade({f"A/{T}": b"pass"}, roster=roster)
    assert for_canvas(grade) == {"A": "2", "B": "0"}


def test_last_weeks_worksheet_is_matched_by_name_and_gives_no_grade(grade, capsys):
    roster = worksheet((101, "Student A", "", "7"), (208, "Student B"), (103, "Student C"))
    rows = grade(moodle("Student A_208"), roster=roster)
    assert list(rows) == ["Student A_208", "Student B", "Student C"]
    assert rows["Student A_208"]["name"] == "Student A"
    assert for_moodle(grade) == {}
    assert "Give that assignment's as --roster: Student A_208." in capsys.readouterr().out
    grade(roster=worksheet((208, "Student A"), (209, "Student B")))
    assert for_moodle(grade) == {"Participant 208": "2", "Participant 209": "0"}


def test_a_groups_marks_go_to_its_members(grade):
    roster = worksheet(
        (11, "A A", "Red"), (12, "Red B", "Blue"), (13, "C C", "Red", "5"), (14, "D D", "Red")
    )
    rows = grade(moodle("Red_12") | moodle("Blue_13", P), roster=roster)
    assert column(rows, "name") == {"Blue_13": "Red B", "Red_12": "A A; C C; D D"}
    marks = {"Participant 11": "2", "Participant 12": "4.5", "Participant 14": "2"}
    assert for_moodle(grade) == marks


@pytest.mark.parametrize("number", [11, 13])
def test_a_group_that_is_named_after_a_member_is_a_group(grade, number):
    roster = worksheet((11, "Al Li", "Al Li"), (12, "Bo Wu", "Al Li"), (13, "Cy Do", "Blue"))
    grade(moodle(f"Al Li_{number}") | moodle("Blue_14", P), roster=roster)
    marks = {"Participant 11": "2", "Participant 12": "2", "Participant 13": "4.5"}
    assert for_moodle(grade) == marks


@pytest.mark.parametrize("name", ["Red Dragon", "Al Li", "Participant"])
@pytest.mark.parametrize("roster", [None, "name\nAl Li\n"])
def test_only_a_worksheet_gives_a_participants_number(grade, capsys, roster, name):
    grade(moodle(f"{name}_12"), roster=roster)
    assert not (grade.out / "moodle.csv").exists()
    said = capsys.readouterr().out
    assert f"No grade to import into Moodle for {name}_12: the number" in said
    assert '"Download grading worksheet", and grade again with --roster FILE.' in said


ANONYMOUS = "Identifier,Grade,Last modified (grade)\nParticipant 12,,-\n"


@pytest.mark.parametrize("name", ["Red", "Red Dragon", "Gruppe Rot"])
@pytest.mark.parametrize("roster", [None, worksheet((11, "A A"), (12, "Cy Do")), ANONYMOUS])
def test_a_group_whose_members_are_not_named_is_refused(grade, capsys, roster, name):
    grade(moodle(f"{name}_12"), roster=roster)
    assert for_moodle(grade) == {}
    assert "its Group column names members" in capsys.readouterr().out


@pytest.mark.parametrize("roster", [None, canvas_roster("", "", "")])
def test_canvas_names_a_groups_work_with_one_members_id(grade, roster):
    rows = grade({f"team2_1001_501_{T}": b"pass"}, roster=roster)
    assert for_canvas(grade) == {}
    assert "If it is a group's work" in rows["team2_1001"]["to_review"]
    grade(roster="name,canvas_user_id,group_name\nA,1001,Team 2\nB,1002,Team 2\nC,1003,Team 3\n")
    assert for_canvas(grade) == {"1001": "2", "1002": "2"}


@pytest.mark.parametrize(
    ("name", "roster", "marks"),
    [
        ("reddragon", None, {"1001": "2"}),
        ("reddragon", canvas_roster("", ""), {}),
        ("studentsquad", canvas_roster("", ""), {"1001": "2"}),
        ("studenta", canvas_roster("", ""), {"1001": "2", "1002": "0"}),
        ("zo", "Student,ID,Section\nZoë,1001,\nAl,1002,\n", {"1001": "2", "1002": "0"}),
    ],
)
def test_a_canvas_group_of_any_name_costs_no_member_their_grade(grade, name, roster, marks):
    grade({f"{name}_1001_501_{T}": b"pass"}, roster=roster)
    assert for_canvas(grade) == marks


def test_moodles_anonymous_work_is_found_by_its_number(grade):
    roster = "Identifier,Status,Grade,Maximum Grade,Last modified (grade)\n"
    grade(moodle("Participant_7"), roster=roster + "Participant 7,,,7.50,-\nParticipant 8,,,7.50,-")
    assert for_moodle(grade) == {"Participant 7": "2", "Participant 8": "0"}


def test_two_moodle_assignments_share_each_students_row_in_any_order(grade):
    weeks = {
        "one": ("1", moodle("Al Li_101") | moodle("Bo Wu_102")),
        "two": ("20", moodle("Al Li_208", P) | moodle("Cy Do_209", P)),
    }
    for week in ["one", "two", *random.Random(1).choices(list(weeks), k=5), "one", "two"]:
        rows = grade(weeks[week][1], weeks[week][0], export=week)
    assert column(rows, "points") == {"Al Li_101": "6.5", "Bo Wu_102": "2", "Cy Do_209": "4.5"}
    grade(None, "20", export="two", roster=worksheet((208, "Al Li"), (209, "Cy Do")))
    assert for_moodle(grade) == {"Participant 208": "6.5"}
    assert len(grade.judged) == 4


def test_two_moodle_assignments_in_one_export(grade):
    files = moodle("one/Al Li_101") | moodle("two/Al Li_208", P)
    files |= moodle("one/Bo Wu_102") | moodle("one/Bo Wu_103")
    assert column(grade(files), "points") == {
        "Al Li_208": "6.5",
        "Bo Wu_102": "2",
        "Bo Wu_103": "2",
    }


def test_a_namesake_in_a_later_export_is_not_guessed_at(grade):
    grade(moodle("Al Li_101"))
    with pytest.raises(BadInput, match="Al Li_105 could be Al Li_101 in another assignment"):
        grade(moodle("Al Li_105", P) | moodle("Al Li_105", answer=b"fail"), export="late")
    rows = grade(export="late", roster=worksheet((101, "Al Li"), (105, "Al Li")))
    assert column(rows, "01_timer") == {"Al Li_101": "pass", "Al Li_105": "fail"}


TRANSLATED = {
    "Teilnehmer/in": "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,"
    "Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),F",
    "Participant": "Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale,"
    "La note peut être modifiée,Dernière modification (travail),Dernière modification (note),F",
    "Any ": "A,B,C,D,E,F,G,H (1),H (2),I",
}


@pytest.mark.parametrize("prefix", TRANSLATED)
def test_a_worksheet_in_any_language_gets_its_own_headers_and_a_date_back(grade, prefix):
    time = '"Dienstag, 2. Dezember 2025, 10:37"'
    lines = [
        TRANSLATED[prefix],
        f'{prefix}1,Al Li,a@example.org,x,,"7,50",Ja,{time},{time},Gut',
        f'{prefix}2,Bo Wu,b@example.org,x,"0,80","7,50",Ja,-,{time},',
        f'{prefix}3,Cy Do,c@example.org,x,,"7,50",Ja,-,-,',
        f'{prefix}4,Di Ng,d@example.org,x,,"7,50",Ja,{time},-,',
    ]
    (grade.folder / "sheet.csv").write_text("\n".join(lines))
    os.utime(grade.folder / "sheet.csv", (0, 1_800_000_000))
    grade(moodle("Al Li_1"), roster=grade.folder / "sheet.csv")
    titles, saved = lines[0].split(","), "2027-01-15 08:00:00+00:00"
    assert rows_of(grade.out / "moodle.csv") == [
        [titles[0], "Email address", *(titles[at] for at in (1, 4, 5, 8))],
        [f"{prefix}1", "a@example.org", "Al Li", "2", "7.5", saved],
        [f"{prefix}3", "c@example.org", "Cy Do", "0", "7.5", saved],
    ]


def test_moodles_own_date_is_repeated_and_none_is_empty(grade):
    grade(moodle("Al Li_1"), roster=worksheet((1, "Al Li")))
    assert rows_of(grade.out / "moodle.csv")[1][-1].endswith("+00:00")
    time = "Monday, 5 October 2026, 2:03 PM"
    grade(roster=f'{WORKSHEET}Participant 1,Al Li,,,,7.50,"{time}"')
    assert rows_of(grade.out / "moodle.csv")[1][-1] == time


def test_another_maximum_is_pointed_out(grade, capsys):
    grade({A: b"pass"}, roster=canvas_roster("").replace("7.50", "100.00"))
    assert "is out of 100.00, and these grades are out of 7.5" in capsys.readouterr().out
