"""Reading one student's files."""

import os
import random
import zipfile

import pytest
from classes import lay_out, zipped

from synclab.course.submissions.exports import students_in
from synclab.course.submissions.places import Unreadable
from synclab.course.submissions.submission import Submission

EXERCISES = ["01_timer", "02_yield"]
CLEAN = b"// Mine.\nint answer() { return 1; }\n"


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
    "a hyphen": {"a/01-timer.cpp": CLEAN},
    "a space and no zero": {"a/Exercise 1 Timer.cc": CLEAN},
    "in the exercise's folder": {"a/01_timer/solution.cpp": CLEAN, "a/01_timer/check.cpp": b""},
    "beside old copies": {
        "a/01_timer.cpp": CLEAN,
        "a/01_timer_old.cpp": b"1",
        "a/01_timer_backup2.cpp": b"2",
        "a/OLD 01_timer.cpp": b"3",
        "a/01_timer.orig.cpp": b"4",
    },
    "only an old copy": {"a/01_timer_old.cpp": CLEAN},
    "uploaded twice": {"a/01_timer.cpp": CLEAN, "a/01_timer-1.cpp": CLEAN},
    "a sender called Old": {
        "old_1001_50001_01_timer.cpp": CLEAN,
        "old_1001_7_01_timer_old.cu": b"",
    },
    "editor's litter": {"a/01_timer.cpp": CLEAN, "a/01_timer.cpp~": b"", "a/.h/01_timer.cpp": b""},
    "a way out of the zip": {"a.zip": zipped({"../../01_timer.cpp": CLEAN})},
}


@pytest.mark.parametrize("layout", SAME_AS_CLEAN)
def test_a_file_as_students_send_it_reads_as_a_clean_one(tmp_path, layout):
    submission = only_submission(lay_out(tmp_path, SAME_AS_CLEAN[layout]))
    assert submission.answer("01_timer") == CLEAN
    assert submission.answer("02_yield") is None
    assert submission.unmatched() == []


ANSWER = {"01_timer.cpp": CLEAN}
REFUSED = {
    "01_timer.cpp, old/01_timer.cpp": lambda: {"a/01_timer.cpp": CLEAN, "a/old/01_timer.cpp": b""},
    "01_timer-1.cpp, 01_timer.cpp": lambda: {"a/01_timer.cpp": CLEAN, "a/01_timer-1.cpp": b""},
    r"01_timer \(1\).cpp, 01_timer.cpp": lambda: {
        "a/01_timer.cpp": CLEAN,
        "a/01_timer (1).cpp": b"",
    },
    "could be one header: util-1.h, util.h": lambda: {
        "a/01_timer.cpp": b'#include "util.h"',
        "a/util.h": b"1",
        "a/util-1.h": b"2",
    },
    "more than 50 of your files": lambda: (
        {"a/01_timer.cpp": b'#include "0.h"'}
        | {f"a/{n}.h": b'#include "%d.h"' % (n + 1) for n in range(60)}
    ),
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


def test_a_file_that_is_not_graded_is_listed(tmp_path):
    given = ["harness/main.cpp", "runtime/device.hpp", "01_timer/task.hpp", "01_timer/given.hpp"]
    given += ["build/CMakeFiles/id.cpp", "01_timer/README.md", "01_timer.pdf", "report.pdf"]
    listed = ["01_timer/scratch.cpp", "02_yield.docx", "ex2.cpp", "unused.hpp"]
    files = {name: name.encode() for name in given + listed} | {"01_timer/01_timer.cpp": CLEAN}
    submission = Submission.read([lay_out(tmp_path, files)], EXERCISES, ["given.hpp"])
    assert submission.answer("01_timer") == CLEAN
    assert submission.unmatched() == listed


def test_the_longer_of_two_exercises_names_wins(tmp_path):
    lay_out(tmp_path, {"1 scan.cpp": b"1", "01-scan-fast.cpp": b"2", "11_scan.cpp": b"3"})
    names = ["01_scan", "01_scan_fast", "11_scan"]
    assert list(map(Submission.read([tmp_path], names).answer, names)) == [b"1", b"2", b"3"]


INCLUDING = b'#include <vector>\n#include "task.hpp"\n#include "util.hpp"\n# include "../lib/a.h"\n'
HEADERS = {
    "work/exercises/01_timer/util.hpp": b'#include "util.hpp"',
    "work/exercises/lib/a.h": b'#include "b.h"',
    "work/exercises/lib/b.h": b"// B",
}
HANDOUT = {name.removeprefix("work/"): text for name, text in HEADERS.items()} | {
    "exercises/01_timer/01_timer.cpp": INCLUDING,
    "exercises/01_timer/task.hpp": b"// Changed by the student.",
    "exercises/02_yield/util.hpp": b"// Another exercise's.",
}


@pytest.mark.parametrize("form", ["folder", "zip", "canvas", "the answer in its place"])
def test_an_answer_takes_the_headers_that_it_includes(tmp_path, form):
    places = [lay_out(tmp_path / "folder", HANDOUT)]
    if form == "zip":
        places = [lay_out(tmp_path, {"a.zip": zipped(HANDOUT)}) / "a.zip"]
    elif form == "canvas":
        kept = [name for name in HANDOUT if "02_yield" not in name]
        files = {f"a_1_5_{name.rpartition('/')[2]}".replace(".h", "-2.h"): name for name in kept}
        places = list(lay_out(tmp_path / "a", {k: HANDOUT[v] for k, v in files.items()}).iterdir())
    elif form != "folder":
        places = [places[0] / "exercises/01_timer/01_timer.cpp"]
    assert Submission.read(places, EXERCISES).helpers == {"01_timer": HEADERS}
