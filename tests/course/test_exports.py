"""Finding the students in an export."""

import os
import random
import unicodedata
import zipfile

import pytest
from classes import lay_out, zipped

from synclab.course.submissions.exports import students_in
from synclab.course.submissions.file_names import CANVAS, MOODLE, Sender, split_upload
from synclab.course.submissions.submission import Submission
from synclab.errors import BadInput

EXERCISES = ["01_timer", "02_yield"]
ANSWER = {"01_timer.cpp": b"1"}


def answers_in(export, known=()):
    """For each student, their answers to the two exercises."""
    found = {}
    for student in students_in(export, EXERCISES, known):
        submission = Submission.read(student.places, EXERCISES)
        found[student.name] = b" ".join(submission.answer(name) or b"-" for name in EXERCISES)
    return found


def names_in(folder, files, known=()):
    students = students_in(lay_out(folder, dict.fromkeys(files, b"")), EXERCISES, known)
    return [f"{student.sender.section}/{student.name}".lstrip("/") for student in students]


B_ZIP = zipped({"01_timer.cpp": b"b1", "02_yield.cpp": b"b2"})
EXPORTS = {
    "Canvas": (
        {
            "studenta_1001_50001_01_timer.cpp": b"a1",
            "studenta_1001_50002_02_yield-1.cpp": b"a2",
            "studenta_1001_50005_report.pdf": b"",
            "müllerzoë_LATE_1002_50003_work.zip": B_ZIP,
            "studentc_1003_text.html": b"",
        },
        {"studenta_1001": b"a1 a2", "müllerzoë_1002": b"b1 b2", "studentc_1003": b"- -"},
    ),
    "Moodle": (
        {
            "Student A_2001_assignsubmission_file/01_timer.cpp": b"a1",
            "Student A_2001_assignsubmission_file/02_yield.cpp": b"a2",
            "Student A_2001_assignsubmission_onlinetext/onlinetext.html": b"",
            "Zoë O'Ñ_2002_assignsubmission_file_/work.zip": B_ZIP,
            "Student A_2003_assignsubmission_onlinetext_/onlinetext.html": b"",
        },
        {"Student A_2001": b"a1 a2", "Zoë O'Ñ_2002": b"b1 b2", "Student A_2003": b"- -"},
    ),
    "Moodle with no folders": (
        {
            "Student A_2001_assignsubmission_file_01_timer.cpp": b"a1",
            "Student A_2001_assignsubmission_file_02_yield.cpp": b"a2",
            "Student A_2001_assignsubmission_onlinetext_onlinetext.html": b"",
            "Student_B_2002_assignsubmission_file_work.zip": B_ZIP,
        },
        {"Student A_2001": b"a1 a2", "Student_B_2002": b"b1 b2"},
    ),
    "sections": (
        {
            "Section 1/studenta/01-timer.cpp": b"a1",
            "Section 1/studenta/02 yield.cpp": b"a2",
            "Section 2/studentb/01_timer/solution.cpp": b"b1",
            "Section 2/studentb/02_yield.cpp": b"b2",
            "Section 2/studentb/02_yield_old.cpp": b"old",
        },
        {"studenta": b"a1 a2", "studentb": b"b1 b2"},
    ),
    "an export for each section": (
        {
            "Monday.zip": zipped({"a_1_5001_01_timer.cpp": b"a1", "b_2_5002_w.zip": B_ZIP}),
            "Tuesday/C_3_assignsubmission_file/02_yield.cpp": b"c2",
        },
        {"a_1": b"a1 -", "b_2": b"b1 b2", "C_3": b"- c2"},
    ),
}


@pytest.mark.parametrize("form", ["folder", "zip", "zip with a top", "zip in a folder", "both"])
@pytest.mark.parametrize("system", EXPORTS)
def test_an_export_is_taken_as_downloaded(tmp_path, system, form):
    files, expected = EXPORTS[system]
    top = "Week 1/" * (form == "zip with a top")
    if form in ("folder", "both"):
        lay_out(tmp_path / "submissions", files)
    if form != "folder":
        lay_out(tmp_path, {"submissions.zip": zipped({top + k: v for k, v in files.items()})})
    export = {"folder": "submissions", "zip in a folder": ".", "both": "."}
    assert answers_in(tmp_path / export.get(form, "submissions.zip")) == expected


@pytest.mark.parametrize(
    ("name", "sender", "original"),
    [
        ("a_1001_50001_10_shared.cpp", Sender("a", CANVAS, "1001"), "10_shared.cpp"),
        ("a_1001_50001_2026_1_x.cpp", Sender("a", CANVAS, "1001"), "2026_1_x.cpp"),
        (
            "de_la_cruz_ana_late_7_9_x.cpp",
            Sender("de_la_cruz_ana", CANVAS, "7", late=True),
            "x.cpp",
        ),
        ("group_2_1001_50001_x.zip", Sender("group_2", CANVAS, "1001"), "x.zip"),
        ("group_2_LATE_1001_50001_x.zip", Sender("group_2", CANVAS, "1001", late=True), "x.zip"),
        ("20261234_1001_50001_x.zip", Sender("20261234", CANVAS, "1001"), "x.zip"),
        ("anon_aB3dE_50001_x.cpp", Sender("", CANVAS, "anon_aB3dE"), "x.cpp"),
        ("LATE_anon_aB3dE_50001_x.cpp", Sender("", CANVAS, "anon_aB3dE", late=True), "x.cpp"),
        ("Default group_assignsubmission_file_x.cpp", Sender("Default group", MOODLE), "x.cpp"),
        ("A_7_assignsubmission_file_b_1_2_x.cpp", Sender("A", MOODLE, "7"), "b_1_2_x.cpp"),
        ("a_1001_01_timer.cpp", None, "a_1001_01_timer.cpp"),
        ("2026_10_05_work.zip", None, "2026_10_05_work.zip"),
    ],
)
def test_what_a_name_says(name, sender, original):
    assert split_upload(name) == (sender, original)


T, Y = "01_timer.cpp", "02_yield.cpp"
LAYOUTS = [
    ([f"a/01_timer/{T}", f"a/02_yield/{Y}"], ["a"]),
    ([f"a/v1/{T}", f"a/v2/{T}", f"a/final/{T}"], ["a"]),
    ([f"a/part one/{T}", f"a/other/{Y}", f"b/exercises/01_timer/{T}"], ["a", "b"]),
    ([f"a/mine/{T}", f"a/theirs/{T}", f"b/{T}"], ["a", "b"]),
    ([f"a/a_hw/{T}", f"b/b/{T}", f"c/cuda-stuff/{T}"], ["a", "b", "c"]),
    ([f"Group 1/{T}", f"Group 2/project/{T}"], ["Group 1", "Group 2"]),
    ([f"Mon/a/{T}", f"Mon/b/{T}", f"Tue/c/{T}"], ["Mon/a", "Mon/b", "Tue/c"]),
    ([f"Mon/1001/{T}", f"Mon/1002/{T}", "Tue/1003/x.pdf"], ["Mon/1001", "Mon/1002", "Tue/1003"]),
    ([f"sec1/a/{T}", f"sec2/a/{T}", f"b/{T}"], ["sec1/a", "sec2/a", "b"]),
    ([f"download/export/a/{T}", f"download/export/b/{Y}"], ["a", "b"]),
    ([f"export/s1/{T}", f"export/s2/{T}"], ["s1", "s2"]),
    ([f"export/test1/{T}", f"export/test2/{T}", f"export/c/{T}"], ["c", "test1", "test2"]),
    ([f"smith_2026_10_hw/{T}", f"jones_2026_10_hw/{T}"], ["jones_2026_10_hw", "smith_2026_10_hw"]),
    ([f"all/a_1_5_{T}", f"all/b_2_6_{T}", f"all/{T}"], [T, "a_1", "b_2"]),
    ([f"Lab A/x/{T}", f"Lab B/y/{T}"], ["Lab A/x", "Lab B/y"]),
    ([f"all/Section 1/a/{T}"], ["Section 1/a"]),
    ([f"a_sec1/gpu/{T}", f"b/lab1/gpu/{T}"], ["a_sec1", "b"]),
    (["a/hw_1_2_final.zip", "b/hw_1_2_final.zip"], ["a", "b"]),
]


@pytest.mark.parametrize(("files", "names"), LAYOUTS)
def test_a_section_is_told_from_a_students_own_folders(tmp_path, files, names):
    assert names_in(tmp_path, files) == names


def test_the_roster_settles_what_the_folders_leave_open(tmp_path):
    files = [f"Mon/a/{T}", f"Tue/b/{T}"]
    assert names_in(tmp_path, files) == ["Mon", "Tue"]
    assert names_in(tmp_path, files, {"a", "b"}) == ["Mon/a", "Tue/b"]


def test_work_in_a_folder_named_late_is_late(tmp_path):
    lay_out(tmp_path, {f"{name}/{T}": b"" for name in ("a", "b", "Late/c")})
    senders = [student.sender for student in students_in(tmp_path, EXERCISES)]
    assert senders == [Sender("a"), Sender("b"), Sender("c", late=True)]


@pytest.mark.parametrize("top", ["", "export 2/", "download/export/"])
def test_students_are_named_as_the_export_names_them(tmp_path, top):
    decomposed = unicodedata.normalize("NFD", "Zoë Ñ_12_assignsubmission_file")
    files = [f"{decomposed}/{T}", "b. c.zip", "empty/x.pdf", os.fsdecode(b"Ren\xe9/01_timer.cpp")]
    names = names_in(tmp_path, [top + name for name in files])
    assert names == ["Ren\\xe9", "Zoë Ñ_12", "b. c", "empty"]


@pytest.mark.parametrize(("system", "encoding"), [(3, "utf-8"), (0, "cp437")])
def test_a_zip_of_macos_or_windows_names_no_encoding(tmp_path, system, encoding):
    name = "Zoë".encode(encoding)
    info = zipfile.ZipInfo(f"{'?' * len(name)}/{T}")
    info.create_system = system
    lay_out(tmp_path, {"all.zip": zipped({info: b"1"}).replace(b"?" * len(name), name)})
    assert answers_in(tmp_path / "all.zip") == {"Zoë": b"1 -"}


def test_no_student_is_dropped_split_or_given_anothers_answer(tmp_path):
    generator = random.Random(17)
    words = ["Ana", "de la Cruz", "O'Ñ", "van_der_Berg", "李", "Late", "Kim-Lee", "Old", "Zoë"]
    for trial in range(60):
        style, sections = generator.choice("cmfp"), generator.choice([[""], ["Section A/", "G 2/"]])
        files, expected = {}, []
        for number in generator.sample(range(1001, 9999), generator.randint(6, 9)):
            name = " ".join(generator.sample(words, 2))
            late = generator.choice(["", "LATE_"])
            prefix = (
                sections[len(expected) % len(sections)]
                + {
                    "c": f"{name.lower().replace(' ', '')}_{late}{number}_5{number}_",
                    "m": f"{name}_{number}_assignsubmission_file{generator.choice(['', '_'])}/",
                    "f": f"{name}_{number}_assignsubmission_file_",
                    "p": f"{name} {number}/{generator.choice(['', 'exercises/'])}",
                }[style]
            )
            work = {
                exercise.replace("_", generator.choice("_- ")) + ".cpp": f"{number}{exercise}"
                for exercise in EXERCISES
            }
            expected.append(" ".join(work.values()).encode())
            work = generator.choice([work, {"work.zip": zipped(work)}])
            files |= {prefix + file: content for file, content in work.items()}
        export = lay_out(tmp_path, {f"{trial}.zip": zipped(files)}) / f"{trial}.zip"
        assert sorted(answers_in(export).values()) == sorted(expected), list(files)


@pytest.mark.parametrize(
    ("files", "folder", "words"),
    [
        ({"all.zip": zipped(ANSWER)}, "all.zip", "holds no submissions"),
        ({"all.zip": zipped(ANSWER)[:-30]}, "all.zip", "damaged. Download it again"),
        ({"all.tar": b""}, "all.tar", "is not a folder or a zip"),
        ({}, "nowhere", "is not a folder"),
        ({"index.html": b""}, ".", "holds no submissions"),
        ({"a_1_01_timer.cpp": b""}, ".", "a folder or a zip for each student"),
        ({"01_timer/01_timer.cpp": b""}, ".", "one student's work"),
    ],
)
def test_a_folder_that_is_no_class_is_refused(tmp_path, files, folder, words):
    with pytest.raises(BadInput, match=words):
        students_in(lay_out(tmp_path, files) / folder, EXERCISES)
