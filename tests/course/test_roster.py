"""Rosters as course systems export them and spreadsheets save them, and who is who."""

import csv
import io
import random
from datetime import datetime

import pytest

from synclab.course.gradebook.matching import match_senders
from synclab.course.gradebook.roster import Person, Roster
from synclab.course.gradebook.roster_files import read_roster
from synclab.course.submissions.file_names import CANVAS, MOODLE, Sender
from synclab.errors import BadInput


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "roster.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_roster(tmp_path / "roster.csv", "Week 1").people

    return from_text


ROSTERS = {
    "Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (77),Current Score\n"
    ",,,,,Manual Posting,\n    Points Possible,,,,,10.00,(read only)\n"
    '"Ñ, Zoë",1001,007,zn,Monday,,\n"Student, Test",1999,,a1b2,Monday,,\n': Person(
        "Ñ, Zoë", "007", "1001", login="zn", section="Monday"
    ),
    "LastName,FirstName,ID,SIS Login ID,Section\n    Points Possible,,,,\nÑ,Zoë,1001,zn,M": Person(
        "Zoë Ñ", canvas_id="1001", login="zn", section="M"
    ),
    '\ufeffIdentifier,"Full name","Email address",Status,Grade,"Last modified (grade)"\n'
    '"Participant 2001","Zoë Ñ",z@example.org,"Submitted for grading - 2 days late",,-\n': Person(
        "Zoë Ñ", moodle_id="2001", email="z@example.org", late=True, handed_in=True
    ),
    '"First name",Surname,"ID number",Institution,"Email address"\nZoë,Ñ,7,,z@example.org': Person(
        "Zoë Ñ", "7", email="z@example.org"
    ),
    "name;id\r\nÑ, Zoë;1001.0\r\n": Person("Ñ, Zoë", "1001"),
    "Name\nÑ, Zoë\n": Person("Ñ, Zoë"),
    "username\nzn\nzn\n": Person("zn", login="zn"),
}


@pytest.mark.parametrize("text", ROSTERS, ids=range(len(ROSTERS)))
def test_each_systems_roster(read, text):
    assert read(text) == [ROSTERS[text]]


def test_however_a_spreadsheet_saves_it_the_roster_is_the_same(read):
    generator = random.Random(3)
    people = [Person("Ñ, Zoë", "007", section="A; B"), Person('Al "X" Li', "8"), Person("=A", "9")]
    for _ in range(200):
        columns = generator.sample(["name", "number", "section", "email"], 4)
        labels = {"name": "Full name", "number": "Student_ID", "section": "Section"}
        spell = generator.choice([str, str.upper, " {} ".format])
        rows = [[spell(labels.get(column, "Notes")) for column in columns]]
        rows += [[getattr(p, column).replace("=", "'=") for column in columns] for p in people]
        rows.insert(generator.randint(1, 4), generator.choice([[], [""] * 4, ["  "]]))
        rows = generator.choice([[], [["Class list"], []], [["sep=;"]]]) + rows
        text = io.StringIO(generator.choice(["", "\ufeff"]), newline="")
        text.seek(0, io.SEEK_END)
        csv.writer(
            text,
            delimiter=generator.choice(",;\t"),
            lineterminator=generator.choice(["\n", "\r\n", "\r"]),
            quoting=generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        ).writerows(rows)
        assert read(text.getvalue()) == people, text.getvalue()


REFUSED = {
    "Save it as CSV UTF-8": "name\nZoë\n".encode("cp1252"),
    "is a workbook": b"PK\3\4",
    "no column that names the students": "Zoë,1\nAl,2\n",
    "lists no students": "name,id\n,\n",
    "line 3: B and A share 1": "name,id\nA,1\nB,1\n",
    r"line 2: a spreadsheet has rounded an id to 1.2E\+11": "name,id\nA,1.2E+11\n",
    "line 2 has more cells than the header": "name,id\nÑ, Zoë,1\n",
    "line 2: a quote is not closed": 'name,id\n"A,1\nB,2\n',
    "two columns named name": "name,Name\nA,B\n",
    "line 2: Late is 'perhaps'": "name,late\nA,perhaps\n",
    "larger than 10 MiB": bytes(11 << 20),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_roster_that_cannot_be_read_names_the_cause(read, words):
    with pytest.raises(BadInput, match=words):
        read(REFUSED[words])


@pytest.mark.parametrize(
    ("status", "time", "late"),
    [
        ("", "2026-10-05 12:00", False),
        ("", "2026-10-05 12:01", True),
        ("", "2026-10-05 9:15", False),
        ("", "2026/10/05 14:30", True),
        ("", "5 Oct 2026 14:30", True),
        ("", "Oct 5, 2026 at 11:59am", False),
        ("", "2026-10-05 04:01:00 -0600", True),
        ("", "2026-10-05 10:01:00 UTC", True),
        ("", "N/A", False),
        ("", "15/10/2026 9:00", True),
        ("", "9/30/2026 12:30 AM", False),
        ("", "5 October 2026, 12:30 PM", True),
        ("", "2026-10-05T10:01:00Z", True),
        ("Submitted", "Monday, 5 October 2026, 2:03 PM", True),
        ("Submitted", "Monday, 5 October 2026, 2:03 AM", False),
        ("Submitted - Extension granted until: Friday", "Monday, 5 October 2026, 2:03 PM", False),
        ("No submission", "-", False),
    ],
)
def test_work_is_late_after_the_due_time(read, status, time, late):
    (person,) = read(f"name;status;submitted\nA;{status};{time}")
    assert person.is_late(datetime.fromisoformat("2026-10-05T12:00+02:00")) is late
    assert not person.is_late(None)


@pytest.mark.parametrize(
    ("late", "cells"),
    [
        (False, ["", "-", "No", "On time", "N/A", "FALSE", "0", "00:00:00", "0 days", "not late"]),
        (True, ["Yes", "y", "TRUE", "1", "x", "LATE", "2 days", "01:30:00", "1d 3h", "0.5"]),
    ],
)
def test_what_the_late_column_may_say(read, late, cells):
    people = read("name;late\n" + "".join(f"A{at};{cell}\n" for at, cell in enumerate(cells)))
    assert [person.late for person in people] == [late] * len(cells)


def test_a_date_that_could_be_two_is_refused():
    with pytest.raises(BadInput, match="A submitted at '01/02/2026'"):
        Person("A", submitted="01/02/2026").is_late(datetime.now().astimezone())


PEOPLE = [
    Person("de la Cruz, Zoë", "0071", email="zc@example.org"),
    Person("Al Li", "8001", section="Mon"),
    Person("Al Li", "8002", section="Tue"),
    Person("Bo Wu", folder="the cuda fan"),
]


@pytest.mark.parametrize(
    ("sender", "found"),
    [
        (Sender("Zoe de la Cruz"), 0),
        (Sender("delacruzzoë", CANVAS, "5"), 0),
        (Sender("ZC"), 0),
        (Sender("71"), 0),
        (Sender("zoe_de_la_cruz_2026"), 0),
        (Sender("Al Li", section="Tue"), 2),
        (Sender("lial", CANVAS, "8001"), 1),
        (Sender("li_al_8002"), 2),
        (Sender("the_cuda_fan"), 3),
    ],
)
def test_a_sender_is_found_on_the_roster(sender, found):
    assert matched(PEOPLE, sender) == {sender.name: (True, [PEOPLE[found]])}


def matched(people, *senders):
    matches = match_senders(Roster(people), {sender.name: sender for sender in senders})
    return {name: (match.is_sure, match.people) for name, match in matches.items()}


def test_nobody_is_guessed():
    doubts = {"Al Li": PEOPLE[1:3], "Bo Wu": PEOPLE[3:], "wu_bo": PEOPLE[3:], "Cy": []}
    assert matched(PEOPLE, *map(Sender, doubts)) == {k: (False, v) for k, v in doubts.items()}
    namesake = Sender("lial", CANVAS, "2")
    assert matched([Person("Li, Al", canvas_id="1")], namesake) == {"lial": (False, [])}


def test_moodles_number_is_no_id_of_a_person():
    assert matched(PEOPLE, Sender("Al Li", MOODLE, "8001")) == {"Al Li": (False, PEOPLE[1:3])}
    assert matched(PEOPLE, Sender("Cy Do", MOODLE, "71")) == {"Cy Do": (False, [])}
