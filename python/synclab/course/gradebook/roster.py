"""The class list: reading it, and finding each submission's sender on it."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from synclab.course.gradebook.spreadsheets import Row, read_rows
from synclab.course.submissions.file_names import CANVAS, MOODLE, Sender, folded
from synclab.errors import BadInput

# The columns that are read, folded. The first of each that is filled in counts.
NAME = ("fullname", "name", "studentname", "student")
FIRST = ("firstname", "givenname", "first")
LAST = ("lastname", "surname", "familyname", "last")
NUMBER = ("sisuserid", "idnumber", "studentid", "studentnumber")
LOGIN = ("sisloginid", "username", "login", "loginid", "netid")
EMAIL = ("emailaddress", "email")
SECTION = ("section", "group", "groups")
SUBMITTED = ("lastmodifiedsubmission", "submitted", "submittedat")
NAMING = (*NAME, *FIRST, *LAST, *NUMBER, *LOGIN, *EMAIL, "id", "identifier")
COLUMNS = (*NAMING, *SECTION, *SUBMITTED, "status", "late", "folder", "lastmodifiedgrade")
NOBODY = {"", "pointspossible", "studenttest", "teststudent", "total", "totals", "average"}
MOODLE_TIMES = ("%A, %d %B %Y, %I:%M %p", "%A, %d %B %Y, %H:%M", "%A, %B %d, %Y, %I:%M %p")


@dataclass(frozen=True)
class Person:
    name: str
    number: str = ""  # The institution's.
    canvas_id: str = ""
    moodle_id: str = ""
    login: str = ""
    email: str = ""
    section: str = ""
    folder: str = ""  # Their name in the export, where nothing else shows it.
    late: bool = False
    submitted: str = ""
    graded: str = ""  # Moodle's time of their last grade, which its import wants back.

    @property
    def id(self) -> str:
        return self.canvas_id or self.moodle_id or self.number

    def spellings(self) -> set[str]:
        """Folded: their name with the family name first or last, and their other identifiers."""
        words = self.name.replace(",", " ").split()
        turns = ["".join(words[at:] + words[:at]) for at in range(len(words))]
        login, mailbox = self.login.partition("@")[0], self.email.partition("@")[0]
        others = [self.login, login, self.email, mailbox, self.number, self.folder]
        return set(map(folded, turns + others)) - {""}

    def is_late(self, due: datetime | None) -> bool:
        if self.late or not (due and self.submitted):
            return self.late
        time = time_in(self)
        return time.replace(tzinfo=time.tzinfo or due.tzinfo) > due


def time_in(person: Person) -> datetime:
    for form in MOODLE_TIMES:
        with suppress(ValueError):
            return datetime.strptime(person.submitted, form)
    try:
        return datetime.fromisoformat(re.sub("Z$", "+00:00", person.submitted))
    except ValueError as error:
        raise BadInput(
            f"the roster says that {person.name} submitted at {person.submitted!r}. "
            "Write it as 2026-10-05 14:30, and give --roster again."
        ) from error


def whole_number(row: Row, text: str) -> str:
    if re.fullmatch(r"\d[.,]\d+e\+\d+", text, re.IGNORECASE):
        raise BadInput(f"{row.place}: a spreadsheet has rounded an id to {text}. Export it again.")
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def person_in(row: Row, is_canvas: bool) -> Person:
    own_id = whole_number(row, row.first("id"))
    number = whole_number(row, row.first(*NUMBER)) or ("" if is_canvas else own_id)
    participant = re.fullmatch(r"Participant (\d+)", row.first("identifier"), re.IGNORECASE)
    parts = f"{row.first(*FIRST)} {row.first(*LAST)}".strip()
    if row.first(*LAST) and not row.first(*FIRST):
        parts = f"{row.first(*NAME)} {parts}".strip()
    status, late = row.first("status"), folded(row.first("late"))
    return Person(
        parts or row.first(*NAME, *LOGIN, *EMAIL, "identifier") or number,
        number=number or ("" if participant else row.first("identifier")),
        canvas_id=own_id if is_canvas else "",
        moodle_id=participant[1] if participant else "",
        login=row.first(*LOGIN),
        email=row.first(*EMAIL),
        section=row.first(*SECTION),
        folder=row.first("folder"),
        late=bool(re.search(r"\blate\b", status)) or late not in ("", "no", "n", "false", "0"),
        submitted="" if "Extension" in status else row.first(*SUBMITTED).strip("-"),
        graded=row.first("lastmodifiedgrade").strip("-"),
    )


def read_roster(file: Path) -> list[Person]:
    head, rows = read_rows(file, COLUMNS)
    if set(head).isdisjoint(NAMING):
        raise BadInput(
            f"{file} has no column that names the students. It needs a header with one of: "
            "Name, Student, Full name, First name and Last name, Username, Email or ID."
        )
    is_canvas = "id" in head and not {"sisloginid", "sisuserid"}.isdisjoint(head)
    is_canvas |= head[:3] == ["student", "id", "section"]
    people: dict[str, Person] = {}
    for row in rows:
        person = person_in(row, is_canvas)
        if folded(person.name) not in NOBODY:
            # Someone in two sections may be listed twice.
            key = person.id or person.email or person.login or repr(person)
            if people.setdefault(key, person).name != person.name:
                raise BadInput(f"{row.place}: {person.name} and {people[key].name} share {key}.")
    if not people:
        raise BadInput(f"{file} lists no students.")
    return list(people.values())


class Roster:
    def __init__(self, people: list[Person]) -> None:
        self.people = people
        self.index: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in people:
            keys = {("name", spelling) for spelling in person.spellings()}
            keys |= {(CANVAS, person.canvas_id), (MOODLE, person.moodle_id)}
            keys |= {("id", number.lstrip("0")) for number in (person.id, person.number)}
            for key in keys | {("folder", folded(person.folder))}:
                if key[1]:
                    self.index[key].append(person)
        self.systems = {kind for kind, _ in self.index} & {CANVAS, MOODLE}

    def candidates(self, student: str, sender: Sender) -> tuple[int, list[Person]]:
        """Who it could be, after how weak the evidence is. An id overrules a name."""
        numbers = [sender.id] if sender.id else re.findall(r"\d{3,}|^\d+$", sender.name)
        ids = [("id", number.lstrip("0")) for number in numbers]
        tries = [("folder", folded(student)), (sender.system, sender.id)]
        if sender.system not in self.systems:
            letters = re.sub(r"\d", "", sender.name)
            tries += [("name", folded(sender.name)), *ids, ("name", folded(letters))]
        weakness, key = next(
            (pair for pair in enumerate(tries) if pair[1] in self.index), (0, None)
        )
        found = self.index[key] if key else []
        by_id = [p for p in found if any(p in self.index.get(each, []) for each in ids)]
        by_section = [p for p in found if p.section and folded(p.section) == folded(sender.section)]
        return 2 * weakness + (not (by_id or by_section)), by_id or by_section or found

    def match(
        self, senders: dict[str, Sender]
    ) -> tuple[dict[str, Person], dict[str, list[Person]]]:
        """By student: who each is, and for those in doubt, who they could be."""
        claims: dict[Person, list[tuple[int, str]]] = defaultdict(list)
        found = {student: self.candidates(student, sender) for student, sender in senders.items()}
        for student, (weakness, people) in found.items():
            if len(people) == 1:
                claims[people[0]].append((weakness, student))
        sure = {}
        for person, claimants in claims.items():
            (weakness, student), *rivals = sorted(claimants)
            if not rivals or rivals[0][0] > weakness:
                sure[student] = person
        return sure, {name: people for name, (_, people) in found.items() if name not in sure}
