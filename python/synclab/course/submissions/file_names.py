"""What a file's name says: which exercise it answers, and who sent it through a course system."""

import os
import re
import unicodedata
from dataclasses import dataclass
from functools import cache

CANVAS, MOODLE = "canvas", "moodle"
# Canvas: name_[LATE_]user_file_original. A name, such as group_2, may end in a short number.
CANVAS_NAME = re.compile(
    r"(?:(?=(?:LATE_)?anon_)|(?P<name>.*?(?:_\d\d?(?=_(?:LATE_)?\d{3,}_\d{3,}_))?)_)"
    r"(?P<late>LATE_|late_)?"
    r"(?P<id>[1-9]\d*|anon_[a-zA-Z\d]{5})_"
    r"(?:(?P<file>[1-9]\d*)_(?P<rest>.+)|(?:text|link)\.html)",
    re.DOTALL,
)
# Moodle: Name_participant_assignsubmission_plugin, and then _original if it made no folders.
MOODLE_NAME = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z\d]+(?:_?\.zip|_(?P<rest>.*))?", re.DOTALL
)
COPY_NUMBER = r"(?:-\d+| ?\(\d+\))"  # What a browser or a course system adds to a second upload.
SOURCE = re.compile(rf"\.(cpp|cc|cxx|c\+\+|cu|c)({COPY_NUMBER}?\.txt)?$", re.IGNORECASE)
HEADER = re.compile(r"\.(h|hh|hpp|hxx|cuh|inl|inc)$", re.IGNORECASE)
OLD_WORDS = {"old", "older", "backup", "bak", "orig", "original", "prev", "previous", "starter"}


@dataclass(frozen=True)
class Sender:
    """A student, as an export names them."""

    name: str
    system: str = ""
    id: str = ""  # Canvas's user, or Moodle's participant.
    section: str = ""
    late: bool = False

    @property
    def is_anonymous(self) -> bool:
        return self.id.startswith("anon_") or (self.system, self.name) == (MOODLE, "Participant")


def readable_name(name: str) -> str:
    """macOS spells an accent as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def folded(text: str) -> str:
    """Only the letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())


def split_upload(name: str, strict: bool = False) -> tuple[Sender | None, str]:
    """The sender, if a course system gave this name, and the name that the file had before.

    `strict` wants a long file number from Canvas, where smith_2026_10_hw is as likely.
    """
    if found := MOODLE_NAME.fullmatch(name):
        return Sender(found["name"], MOODLE, found["id"] or ""), found["rest"] or name
    found = CANVAS_NAME.fullmatch(name)
    if not found or (strict and len(found["file"] or "") < 4):
        return None, name
    sender = Sender(found["name"] or "", CANVAS, found["id"], late=bool(found["late"]))
    return sender, found["rest"] or name


@cache
def pattern_of(exercise: str) -> re.Pattern[str]:
    """Takes 01_timer also as 01-timer, 1 Timer and 01timer."""
    parts = [
        rf"(?<!\d)0*{int(part)}(?!\d)" if part.isdecimal() else re.escape(part)
        for part in re.findall(r"[^\W_]+", exercise)
    ]
    return re.compile(r"[\W_]*".join(parts), re.IGNORECASE)


def exercise_in(name: str, exercises: list[str]) -> str:
    """The exercise that the name holds, or empty. If it holds two, 01_scan_fast beats 01_scan."""
    held = [exercise for exercise in exercises if pattern_of(exercise).search(name)]
    return max(held, key=len, default="")


def is_old_copy(name: str, exercise: str) -> bool:
    return not OLD_WORDS.isdisjoint(words_of(pattern_of(exercise).sub(" ", name)))


def without_copy_number(name: str) -> str:
    return re.sub(rf"{COPY_NUMBER}+(?=\.\w+$)", "", name)
