"""Reading a course system's export."""

import io
import os
import random
import unicodedata
import zipfile

import pytest

from synclab.course.submissions import Submission, Unreadable, students_in
from synclab.errors import BadInput

EXERCISES = ["01_timer", "02_yield"]
CLEAN = b"// Mine.\nint answer() { return 1; }\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def only_submission(folder):
    (student,) = students_in(folder, EXERCISES)
    return Submission.read(student.places, EXERCISES)


def with_password_flag(data):
    at = data.index(b"PK\x01\x02") + 8
    return data[:at] + b"\x01" + data[at + 1 :]


SAME_AS_CLEAN = {
    "folder": {"a/01_timer.cpp": CLEAN},
    "whole handout": {"a/exercises/01_timer/01_timer.cpp": CLEAN, "a/b/01_timer.cpp.o": b"\0"},
    "zip": {"a.ZIP": zipped({"01_timer.cpp": CLEAN})},
    "zip in a folder": {"a/work.zip": zipped({"top/01_timer/01_timer.cpp": CLEAN})},
    "zip in a zip": {"a.zip": zipped({"work.zip": zipped({"01_timer.cpp": CLEAN})})},
    "zip and its unpacked copy": {
        "a.zip": zipped({"01_timer.cpp": CLEAN}),
        "a/01_timer.cpp": CLEAN,
    },
    "macOS": {
        "a.zip": zipped({"./x/01_timer.cpp": CLEAN, "__MACOSX/x/._01_timer.cpp": b"\0\5"}),
        "__MACOSX/._a.zip": b"\0\5",
        ".DS_Store": b"\0",
    },
    "Windows": {
        "a.zip": zipped({"x\\01_Timer.CPP": b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n")})
    },
    "Notepad": {"a/01_timer.cpp.txt": CLEAN},
    "renamed": {"a/01_timer (1).cpp": CLEAN, "index.html": b"<html>"},
    "editor's litter": {"a/01_timer.cpp": CLEAN, "a/01_timer.cpp~": b"", "a/.h/01_timer.cpp": b""},
    "a way out of the zip": {"a.zip": zipped({"../../01_timer.cpp": CLEAN})},
}


@pytest.mark.parametrize("layout", SAME_AS_CLEAN)
def test_a_file_as_students_send_it_reads_as_a_clean_one(tmp_path, layout):
    submission = only_submission(lay_out(tmp_path, SAME_AS_CLEAN[layout]))
    assert submission.answer("01_timer") == CLEAN
    assert submission.answer("02_yield") is None


ANSWER = {"01_timer.cpp": CLEAN}
REFUSED = {
    "01_timer.cpp, old/01_timer.cpp": lambda: {"a/01_timer.cpp": CLEAN, "a/old/01_timer.cpp": b""},
    "a.zip is damaged": lambda: {"a.zip": zipped(ANSWER)[:-30]},
    "a.zip/01_timer.cpp could not be read": lambda: {
        "a.zip": zipped(ANSWER, zipfile.ZIP_STORED).replace(b"Mine", b"Mind")
    },
    "password": lambda: {"a.zip": with_password_flag(zipped(ANSWER))},
    "Deflate": lambda: {"a.zip": zipped(ANSWER, zipfile.ZIP_BZIP2)},
    "larger than 256 KiB": lambda: {"a.zip": zipped({"01_timer.cpp": bytes(30 << 20)})},
    "larger than 20 MiB": lambda: {"a.zip": zipped({"inner.zip": bytes(30 << 20)})},
    "more than 10,000 files": lambda: {"a.zip": zipped({str(n): b"" for n in range(10_001)})},
    "within 2 others": lambda: {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped(ANSWER)})})},
    "a.tar.gz is not a zip": lambda: {"a.tar.gz": b"\x1f\x8b"},
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_cannot_be_read_names_the_cause(tmp_path, words):
    with pytest.raises(Unreadable, match=words):
        only_submission(lay_out(tmp_path, REFUSED[words]())).answer("01_timer")


def test_one_bad_file_costs_no_other_answer(tmp_path):
    files = {"a/01_timer.cpp": CLEAN, "a/02_yield.cpp": bytes(1 << 20), "a/figures.zip": b"?"}
    assert only_submission(lay_out(tmp_path, files)).answer("01_timer") == CLEAN


def test_links_and_pipes_are_not_opened(tmp_path):
    lay_out(tmp_path, {"other.cpp": CLEAN, "class/a/notes.txt": b""})
    (tmp_path / "class/a/01_timer.cpp").symlink_to(tmp_path / "other.cpp")
    os.mkfifo(tmp_path / "class/a/02_yield.cpp")
    for exercise in EXERCISES:
        with pytest.raises(Unreadable, match="not a file"):
            only_submission(tmp_path / "class").answer(exercise)


def test_a_damaged_zip_never_reads_as_another_answer(tmp_path):
    generator = random.Random(6)
    whole = zipped({"top/01_timer.cpp": CLEAN, "top/notes.txt": b"notes"})
    outcomes = set()
    for _ in range(1500):
        data = bytearray(whole)
        for _ in range(generator.randint(1, 3)):
            data[generator.randrange(len(data))] = generator.randrange(256)
        (tmp_path / "a.zip").write_bytes(data)
        try:
            outcomes.add(Submission.read([tmp_path / "a.zip"], EXERCISES).answer("01_timer"))
        except Unreadable:
            outcomes.add("refused")
    assert outcomes == {CLEAN, None, "refused"}


@pytest.mark.parametrize("top", ["", "export 2/", "download/export/"])
def test_students_are_named_as_the_export_names_them(tmp_path, top):
    decomposed = unicodedata.normalize("NFD", "Zoë Ñ_12_assignsubmission_file")
    files = {f"{decomposed}/01_timer.cpp": CLEAN, "b. c.zip": zipped(ANSWER), "empty/x.pdf": b""}
    files[os.fsdecode(b"Ren\xe9/01_timer.cpp")] = CLEAN
    lay_out(tmp_path, {top + name: content for name, content in files.items()})
    names = [student.name for student in students_in(tmp_path, EXERCISES)]
    assert names == ["Ren\\xe9", "Zoë Ñ_12_assignsubmission_file", "b. c", "empty"]


def test_a_class_of_one_is_not_taken_for_a_top_folder(tmp_path):
    lay_out(tmp_path, {f"a/{name}/{name}.cpp": CLEAN for name in EXERCISES})
    assert [student.name for student in students_in(tmp_path, EXERCISES)] == ["a"]


@pytest.mark.parametrize(
    ("files", "folder", "words"),
    [
        ({"all.zip": zipped(ANSWER)}, "all.zip", "Unzip it first"),
        ({}, "nowhere", "is not a folder"),
        ({"index.html": b""}, ".", "holds no submissions"),
        ({"a_1_01_timer.cpp": CLEAN}, ".", "a folder or a zip for each student"),
        ({"01_timer/01_timer.cpp": CLEAN}, ".", "one student's work"),
    ],
)
def test_a_folder_that_is_no_class_is_refused(tmp_path, files, folder, words):
    with pytest.raises(BadInput, match=words):
        students_in(lay_out(tmp_path, files) / folder, EXERCISES)
