"""The class list, as it is kept between runs."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache

from synclab.course.submissions.file_names import folded
from synclab.errors import BadInput

DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
TIME = re.compile(
    r"(?P<day>.+?) (?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?|(?= ?[ap]m))"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d:?\d\d)?",
    re.IGNORECASE,
)
FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|,|\bat\b|(?<=\d)T(?=\d)", re.I)


@dataclass(frozen=True)
class Person:
    name: str
    number: str = ""  # The institution's.
    canvas_id: str = ""
    moodle_id: str = ""  # It belongs to one assignment.
    login: str = ""
    email: str = ""
    section: str = ""
    folder: str = ""  # Their name in the export, where nothing else shows it.
    late: bool = False
    submitted: str = ""
    graded: str = ""  # Moodle's time of their last grade, which its import wants back.
    group: str = ""
    handed_in: bool = False  # By the roster's word.
    grade: str = ""  # What the course system holds for this assignment.
    # What it may hold, one a line, if the roster does not show which column that is.
    possible_grades: str = ""

    @property
    def id(self) -> str:
        return self.canvas_id or self.moodle_id or self.number

    @property
    def long_name(self) -> str:
        return f"{self.name} ({self.id or self.email or self.login or self.section})"

    def spellings(self) -> set[str]:
        """Returns their name in each order of its words, and their other identifiers, folded."""
        words = self.name.replace(",", " ").split()
        turns = ["".join(words[at:] + words[:at]) for at in range(len(words))]
        login, mailbox = self.login.partition("@")[0], self.email.partition("@")[0]
        others = [self.login, login, self.email, mailbox, self.number, self.folder]
        return set(map(folded, turns + others)) - {""}

    def is_late(self, due: datetime | None) -> bool:
        if self.late or not (due and self.submitted):
            return self.late
        if not (time := time_in(self.submitted)):
            raise BadInput(
                f"the roster says that {self.name} submitted at {self.submitted!r}. "
                "Write it as 2026-10-05 14:30, and give --roster again."
            )
        return time.replace(tzinfo=time.tzinfo or due.tzinfo) > due


@dataclass(frozen=True)
class Roster:
    people: list[Person] = field(default_factory=list)
    column: str = ""  # The title of the one that holds this assignment's grades.
    maximum: str = ""  # The assignment's, in the course system.
    saved: str = ""  # When the file was.
    participant: str = "Participant "  # What Moodle puts before a number, in the site's language.
    titles: dict[str, str] = field(default_factory=dict)  # A worksheet's, by their English, folded.


def is_excused(cell: str) -> bool:
    return folded(cell) in ("ex", "excused")


@cache
def day_in(text: str) -> date | None:
    """Returns None also for one that could be either of two, as 01/02/2026 could."""
    days = set()
    for form in DAYS:
        with suppress(ValueError):
            days.add(datetime.strptime(re.sub(r"[-/. ]+", " ", text), form).date())
    return days.pop() if len(days) == 1 else None


def time_in(text: str) -> datetime | None:
    with suppress(ValueError):
        found = TIME.fullmatch(" ".join(FILLER.sub(" ", text).split()))
        if not found or not (day := day_in(found["day"])):
            return datetime.fromisoformat(re.sub("Z$", "+00:00", text))
        hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"].lower() == "pm")
        zone = found["zone"] and re.sub(r"(?i)[a-z]+", "Z", found["zone"])
        offset = datetime.strptime(zone, "%z").tzinfo if zone else None
        return datetime(day.year, day.month, day.day, hour, minute, second, tzinfo=offset)
    return None
