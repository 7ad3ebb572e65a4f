"""Reads the class list from an export of Canvas or Moodle, or from the instructor's own table."""

import re
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from synclab.course.gradebook.roster import Person, Roster, is_excused
from synclab.course.gradebook.spreadsheets import SheetLine, number_in, read_sheet
from synclab.course.gradebook.worksheets import PARTICIPANT, english_columns
from synclab.course.submissions.file_names import folded
from synclab.errors import BadInput

# The columns that are read, folded. The first of each that is filled in counts.
NAME = ("fullname", "name", "studentname", "student")
FIRST = ("firstname", "givenname", "first")
LAST = ("lastname", "surname", "familyname", "last")
NUMBER = ("sisuserid", "idnumber", "studentid", "studentnumber")
LOGIN = ("sisloginid", "username", "login", "loginid", "netid")
EMAIL = ("emailaddress", "email")
GROUP = ("group", "groups", "groupname", "team")
SUBMITTED = ("lastmodifiedsubmission", "submitted", "submittedat")
GRADE = ("grade", "mark", "points", "score")
NAMING = (*NAME, *FIRST, *LAST, *NUMBER, *LOGIN, *EMAIL, "id", "canvasuserid", "identifier")
COLUMNS = (*NAMING, *GROUP, *SUBMITTED, "section", "status", "late", "folder", "lastmodifiedgrade")
NOBODY = {"", "pointspossible", "studenttest", "teststudent", "total", "totals", "average"}
# Canvas writes "Week 1 (77)", and Moodle's export of grades "Assignment: Week 1 (Real)".
ASSIGNMENT = re.compile(r"(.+) \(\d+\)|(?:[^:]+: )?(.+) \((?:Real|Percentage|Letter)\)")
TOTAL = re.compile(r"(?:(?:Current|Final|Override) (?:Score|Points|Grade)| total) \([^(]*$")
MAX_MARK = 1000  # A column of larger numbers has ids, years or times.
LATE_STATUS = re.compile(r"(?<!not )\blate\b|zu spät|en retard", re.IGNORECASE)
ON_TIME = re.compile(r"|no?|false|f|ontime|intime|notlate|na|none|early|excused|0+([a-z]+0*)*")
LATE = re.compile(r"y(es)?|true|t|x|late|(yes|late)?(\d+(d|h|m|s|w)[a-z]*)+|\d+")


def whole_number(line: SheetLine, text: str) -> str:
    if re.fullmatch(r"\d[.,]\d+e\+\d+", text, re.IGNORECASE):
        raise BadInput(f"{line.place}: a spreadsheet has rounded an id to {text}. Export it again.")
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def is_late(line: SheetLine) -> bool:
    text = line.first("late")
    if ON_TIME.fullmatch(folded(text)) and (folded(text) or not text.strip("-\u2013\u2014")):
        return bool(LATE_STATUS.search(line.first("status")))
    if not LATE.fullmatch(folded(text)):
        raise BadInput(f"{line.place}: Late is {text!r}. Write yes or no, or leave it empty.")
    return not text.startswith("-")  # Less than no time late is early.


def person_in(line: SheetLine, is_canvas: bool, is_worksheet: bool) -> Person:
    own_id = whole_number(line, line.first("canvasuserid", "id"))
    number = whole_number(line, line.first(*NUMBER)) or ("" if is_canvas else own_id)
    participant = PARTICIPANT.fullmatch(line.first("identifier")) if is_worksheet else None
    parts = f"{line.first(*FIRST)} {line.first(*LAST)}".strip()
    if line.first(*LAST) and not line.first(*FIRST):
        parts = f"{line.first(*NAME)} {parts}".strip()
    status, submitted = line.first("status"), line.first(*SUBMITTED).strip("-")
    if folded(submitted) in ("no", "na", "none", "false"):
        submitted = ""
    return Person(
        parts or line.first(*NAME, *LOGIN, *EMAIL, "identifier") or number,
        number=number or ("" if participant else line.first("identifier")),
        canvas_id=own_id if is_canvas else "",
        moodle_id=participant[2] if participant else "",
        login=line.first(*LOGIN),
        email=line.first(*EMAIL),
        section=line.first("section", *GROUP),
        folder=line.first("folder"),
        late=is_late(line),
        submitted="" if "Extension" in status else submitted,
        graded=line.first("lastmodifiedgrade").strip("-"),
        group=line.first(*GROUP),
        handed_in=bool(submitted) or folded(status).startswith(("submitted", "draft")),
    )


def holds_marks(column: str, lines: list[SheetLine]) -> bool:
    """Whether it could, whatever its title. A row of maxima shows which columns do."""
    maxima = [line for line in lines if folded(line.first(*NAME)) == "pointspossible"]
    numbers = (number_in(line.first(column)) for line in maxima or lines)
    has_mark = any(number is not None and (maxima or number <= MAX_MARK) for number in numbers)
    return has_mark or any(is_excused(line.first(column)) for line in lines)


def grade_columns(
    titles: dict[str, str], lines: list[SheetLine], assignment: str
) -> tuple[str, list[str]]:
    """Returns the assignment's column, or else all those that could be it."""
    named = {
        column: found[1] or found[2]
        for column, title in titles.items()
        if (found := ASSIGNMENT.fullmatch(title)) and not TOTAL.search(title)
    }
    own = [column for column in titles if folded(named.get(column, column)) == folded(assignment)]
    own = own or [column for column in GRADE if column in titles]
    unread = [
        column for column in titles if column not in COLUMNS and not TOTAL.search(titles[column])
    ]
    others = [column for column in unread if column in named or holds_marks(column, lines)]
    return (own[0], []) if len(own) == 1 else ("", own or others)


def with_grades(person: Person, line: SheetLine, own: str, others: list[str]) -> Person:
    """`others` has each column that could be the assignment's."""
    held = (cell for column in others if (cell := line.first(column)) not in ("", "-", "N/A"))
    grade = line.first(own) if own else ""
    return replace(person, grade="" if grade == "-" else grade, possible_grades="\n".join(held))


def read_roster(file: Path, assignment: str) -> Roster:
    """`assignment` is the title under which a course system holds the grades."""
    sheet = read_sheet(file, COLUMNS)
    translated = "lastmodifiedgrade" not in sheet.columns
    english = english_columns(sheet.titles, list(sheet.cells.values())) if translated else {}
    sheet = replace(sheet, columns=[english.get(at, name) for at, name in enumerate(sheet.columns)])
    head, lines = sheet.columns, sheet.lines()
    if set(head).isdisjoint(NAMING):
        raise BadInput(
            f"{file} has no column that names the students. It needs a header with one of: "
            "Name, Student, Full name, First name and Last name, Username, Email or ID."
        )
    is_canvas = "id" in head and not {"sisloginid", "sisuserid"}.isdisjoint(head)
    is_canvas |= head[:3] == ["student", "id", "section"] or "canvasuserid" in head
    numbered = (PARTICIPANT.fullmatch(line.first("identifier")) for line in lines)
    prefix = next((found[1] for found in numbered if found), "")
    is_worksheet = bool(prefix) and ("lastmodifiedgrade" in head or folded(prefix) == "participant")
    titles = dict(zip(head, sheet.titles, strict=True))
    own, others = grade_columns(titles, lines, "grade" if is_worksheet else assignment)

    people: dict[str, Person] = {}
    maximum = ""
    for line in lines:
        person = with_grades(person_in(line, is_canvas, is_worksheet), line, own, others)
        if english:  # Its times are in that language too.
            person = replace(person, submitted="")
        is_maximum = folded(person.name) == "pointspossible"
        maximum = maximum or (person.grade if is_maximum else line.first("maximumgrade"))
        if folded(person.name) not in NOBODY:
            # Someone in two sections may be listed twice.
            key = person.id or person.email or person.login or repr(person)
            if people.setdefault(key, person).name != person.name:
                raise BadInput(f"{line.place}: {person.name} and {people[key].name} share {key}.")
    if not people:
        raise BadInput(f"{file} lists no students.")
    saved = datetime.fromtimestamp(file.stat().st_mtime, timezone.utc).isoformat(" ", "seconds")
    roster = Roster(list(people.values()), titles[own] if own else "", maximum, saved)
    return replace(roster, participant=prefix, titles=titles) if is_worksheet else roster
