"""Finds the students in a class's export: Canvas's, Moodle's, or a folder or a zip for each."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from synclab.course.submissions.file_names import (
    SOURCE,
    Sender,
    exercise_in,
    folded,
    pattern_of,
    split_upload,
    words_of,
)
from synclab.course.submissions.places import (
    Place,
    Unreadable,
    entries_of,
    is_zip,
    name_of,
    unzipped,
)
from synclab.errors import BadInput
from synclab.zips import ZIP_ERRORS

OTHER_ARCHIVES = (".tar", ".gz", ".tgz", ".bz2", ".xz", ".rar", ".7z")
DEPTH = 5  # Of the folders that are looked into to tell a section from a student.
SECTION = re.compile(
    r"(?:(?<![a-z])section|^(?:sect?|group|gruppe|groupe|grupo|tutorial|recitation|lab))(?![a-z])",
    re.IGNORECASE,
)
# A folder whose name has only such words is part of someone's work, and not a person.
WORK_WORDS = re.compile(
    r"answer|assignment|attempt|backup|bak|build|code|copy|cuda|debug|download|draft|ex|exercise"
    r"|export|file|final|first|fixed|folder|handout|homework|hw|include|lab|late|latest|main"
    r"|master|my|new|of|old|orig|original|part|problem|project|q|question|release|resubmission"
    r"|second|solution|source|src|starter|submission|submit|synclab|task|test|try|upload|v|version"
    r"|week|work"
)


@dataclass(frozen=True)
class Student:
    name: str
    places: list[Place]  # A zip and the folder that it was unpacked into are one student's.
    sender: Sender | None = None
    folders: tuple[str, ...] = ()  # The sections and top folders that hold the work.


class Holds(Enum):
    """Whose work a folder or a zip holds."""

    ONE = auto()
    UNCLEAR = auto()
    PROBABLY_MANY = auto()
    MANY = auto()


def stem_of(place: Place) -> str:
    return name_of(place)[:-4] if is_zip(place) else name_of(place)


def sender_of(place: Place) -> Sender | None:
    # Canvas makes no folders, but an unzipped upload is one.
    return split_upload(name_of(place), strict=place.is_dir())[0]


def is_work(entry: Place) -> bool:
    """An export also holds files of its own, such as an index."""
    archive = entry.name.lower().endswith((".zip", *OTHER_ARCHIVES))
    return entry.is_dir() or (entry.is_file() and bool(archive or SOURCE.search(entry.name)))


def contents(place: Place) -> list[Place]:
    """Nothing for what cannot be read. That becomes a student, whose mark names the cause."""
    try:
        if is_zip(place) and place.is_file():
            place = unzipped(place)
        return list(entries_of(place)) if place.is_dir() else []
    except (*ZIP_ERRORS, Unreadable):
        return []


def answered(place: Place, exercises: list[str], depth: int = DEPTH) -> set[str]:
    """The exercises that are named in it."""
    inner = [entry for entry in contents(place) if depth and not entry.is_symlink()]
    found = {exercise_in(name_of(entry), exercises) for entry in inner if is_work(entry)}
    return found.union(*(answered(entry, exercises, depth - 1) for entry in inner)) - {""}


def is_own_work(entry: Place, exercises: list[str]) -> bool:
    """Whether it is an answer, or an exercise's folder."""
    if SOURCE.search(entry.name):
        return not sender_of(entry) and bool(exercise_in(name_of(entry), exercises))
    return any(pattern_of(exercise).fullmatch(stem_of(entry)) for exercise in exercises)


def could_be_a_person(name: str, parent: str) -> bool:
    own = [word for word in words_of(name) if word not in words_of(parent)]
    if not own:  # Either a student's number, or the parent's name again.
        return folded(name) != folded(parent) and bool(re.search(r"\d{3}", name) or name.isdigit())
    has_id = bool(re.search(r"\d{5}", name))
    return has_id or not all(WORK_WORDS.fullmatch(word.removesuffix("s")) for word in own)


def holds(
    place: Place, exercises: list[str], known: Collection[str], alone: bool, depth: int = DEPTH
) -> Holds:
    """One that is `alone` in the export is more likely its top folder than its only student."""
    name, inner = stem_of(place), contents(place)
    work = [entry for entry in inner if is_work(entry) and not entry.is_symlink()]
    uploads = (split_upload(name_of(entry), strict=not alone)[0] for entry in inner)
    senders = {sender.id for sender in uploads if sender}
    has_answers = len(senders) < 2 and any(is_own_work(entry, exercises) for entry in work)
    if folded(name) in known or has_answers or not depth:
        return Holds.ONE
    if senders or any(folded(stem_of(entry)) in known for entry in work):
        return Holds.MANY
    folders = {stem_of(entry): entry for entry in work if entry.is_dir() or is_zip(entry)}
    people = [entry for stem, entry in folders.items() if could_be_a_person(stem, name)]
    # Further down, such a name is as likely the student's own: studenta/lab1/.
    is_named = SECTION.search(name) or name.lower() == "late"
    if people and is_named and (depth == DEPTH or "section" in name.lower()):
        return Holds.MANY
    if alone and (people or not could_be_a_person(name, "")):
        answering = sum(bool(answered(entry, exercises)) for entry in folders.values())
        if answering > 1:
            return Holds.MANY
    # One student answers each exercise once, and a class answers it many times.
    counts = Counter(name for entry in people for name in answered(entry, exercises))
    if (most := max(counts.values(), default=0)) > 1:
        return Holds.MANY if most > 2 else Holds.PROBABLY_MANY
    alone = alone and len(folders) == 1
    below = {holds(entry, exercises, known, alone, depth - 1) for entry in folders.values()}
    if below & {Holds.MANY, Holds.PROBABLY_MANY}:
        return Holds.PROBABLY_MANY
    return Holds.UNCLEAR if people else Holds.ONE


def groups_among(
    entries: list[Place], exercises: list[str], known: Collection[str], alone: bool
) -> list[Place]:
    """Those that are sections or top folders. One that is in doubt is taken as most others are."""
    kinds = {entry: holds(entry, exercises, known, alone) for entry in entries}
    counts = Counter(kinds.values())
    many = counts[Holds.MANY] + counts[Holds.PROBABLY_MANY]
    doubt = many > counts[Holds.ONE] and many >= counts[Holds.UNCLEAR]
    return [e for e, kind in kinds.items() if kind is Holds.MANY or (doubt and kind != Holds.ONE)]


def section_named(name: str) -> str:
    """A top folder is a section only if that is all that its name says."""
    return name if re.fullmatch(rf"(?i){SECTION.pattern}[\W_]*[^\W_]{{1,3}}", name) else ""


def uploads_in(
    entries: list[Place],
    exercises: list[str],
    known: Collection[str],
    section: str,
    folders: tuple[str, ...] = (),
) -> Iterator[Student]:
    """Each of a student's files and folders, as a student of its own."""
    work = [entry for entry in entries if is_work(entry) or sender_of(entry)]
    alone = len(set(map(stem_of, work))) == 1  # Even beside the zip that it came from.
    plain = [entry for entry in work if not sender_of(entry) and len(folders) < DEPTH]
    groups = groups_among(plain, exercises, known, alone and not section)
    for entry in work:
        name = stem_of(entry)
        if entry in groups:
            own = section_named(name) if alone or name.lower() == "late" else name
            yield from uploads_in(
                contents(entry), exercises, known, own or section, (*folders, name)
            )
        else:
            sender = sender_of(entry) or Sender(name)
            late = sender.late or "late" in map(str.lower, folders)
            sender = replace(sender, section=section, late=late)
            yield Student(
                "_".join(filter(None, [sender.name, sender.id])), [entry], sender, folders
            )


def students_in(folder: Path, exercises: list[str], known: Collection[str] = ()) -> list[Student]:
    """`known` has the roster's names, folded. Two sections may have students of the same name."""
    if not (folder.is_dir() or (folder.is_file() and is_zip(folder))):
        raise BadInput(f"{folder} is not a folder or a zip.")
    try:
        entries = list(entries_of(folder if folder.is_dir() else unzipped(folder)))
    except ZIP_ERRORS as error:
        cause = getattr(error, "strerror", None) or "it is damaged. Download it again"
        raise BadInput(f"{folder} could not be read: {cause}.") from error
    if any(entry.name in exercises for entry in entries):
        raise BadInput(f"{folder} is one student's work. Name the folder that holds the class.")

    students: dict[tuple[str, str], Student] = {}
    for upload in uploads_in(entries, exercises, known, section_named(stem_of(folder.resolve()))):
        assert upload.sender
        key = upload.name, upload.sender.system or upload.sender.section
        if earlier := students.get(key):
            latest = upload if upload.sender.late else earlier
            upload = replace(latest, places=earlier.places + upload.places)
        students[key] = upload
    if all(SOURCE.search(name) for name, _ in students):
        raise BadInput(
            f"{folder} holds no submissions. It needs an export of Canvas or Moodle, "
            "or a folder or a zip for each student."
        )
    return [students[key] for key in sorted(students)]
