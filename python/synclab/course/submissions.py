"""Finds the students in a course system's export, and their answers. Nothing is unpacked."""

import io
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from synclab.errors import BadInput
from synclab.zips import ZIP_ERRORS, Locked, is_litter, members, open_file

ANSWER_KIB = 256
TOTAL_MIB = 20  # Of one submission's zips and answers.
ENTRIES = 10_000
ZIP_DEPTH = 2
OTHER_ARCHIVES = (".tar", ".gz", ".tgz", ".bz2", ".xz", ".rar", ".7z")

Opener = Callable[[], IO[bytes]]


class Unreadable(Exception):
    """The message names the file and the cause."""


class TooMuch(Unreadable):
    """The submission as a whole is past a limit."""


@dataclass(frozen=True)
class Student:
    name: str
    places: list[Path]  # A zip and the folder that it was unpacked into are one student's.


def readable_name(name: str) -> str:
    """macOS spells an accent as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def is_answer(name: str, exercise: str) -> bool:
    """Browsers and course systems add to a name: `01_timer (1).cpp`, `12_01_timer.cpp.txt`."""
    return exercise in name.lower() and name.lower().endswith((".cpp", ".cpp.txt", ".cc", ".cu"))


@dataclass
class Submission:
    exercises: list[str]
    found: dict[str, dict[bytes, str]] = field(default_factory=dict)  # Contents, and where.
    problems: dict[str, str] = field(default_factory=dict)  # By exercise. "" could hide any.
    entries: int = 0
    size: int = 0

    @classmethod
    def read(cls, places: list[Path], exercises: list[str]) -> "Submission":
        submission = cls(exercises)
        try:
            for place in places:
                submission.add_place(place)
        except TooMuch as error:
            return cls(exercises, problems={"": str(error)})
        return submission

    def answer(self, exercise: str) -> bytes | None:
        """None if it was not submitted."""
        found = self.found.get(exercise, {})
        if exercise in self.problems or (not found and "" in self.problems):
            raise Unreadable(self.problems.get(exercise) or self.problems[""])
        if len(found) > 1:
            listed = ", ".join(sorted(found.values())[:5])
            raise Unreadable(f"{len(found)} different files could be the answer: {listed}.")
        return next(iter(found), None)

    def add_place(self, place: Path) -> None:
        if not place.is_dir():
            self.add_file(readable_name(place.name), lambda: place.open("rb"), 0)
            return

        def note(error: OSError) -> None:
            self.problems[""] = f"A folder could not be read: {error.strerror}."

        for top, folders, files in os.walk(place, onerror=note):
            self.count(entries=len(folders) + len(files))
            folders[:] = sorted(name for name in folders if not is_litter(name))
            for file in (Path(top, name) for name in sorted(files) if not is_litter(name)):
                name = readable_name(str(file.relative_to(place)))
                self.add_file(name, partial(open_plain, file, name), 0)

    def add_file(self, name: str, opener: Opener, depth: int) -> None:
        base = name.rpartition("/")[2].lower()
        exercise = next((known for known in self.exercises if is_answer(base, known)), "")
        try:
            if exercise:
                source = self.load(name, opener, ANSWER_KIB * 1024 + 1)
                if len(source) > ANSWER_KIB * 1024:
                    raise Unreadable(f"{name} is larger than {ANSWER_KIB} KiB.")
                source = source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
                self.found.setdefault(exercise, {}).setdefault(source, name)
            elif base.endswith(".zip"):
                self.add_zip(name, opener, depth + 1)
            elif base.endswith(OTHER_ARCHIVES):
                raise Unreadable(f"{name} is not a zip, and other archives are not opened.")
        except TooMuch:
            raise
        except Unreadable as error:
            self.problems[exercise] = str(error)

    def add_zip(self, name: str, opener: Opener, depth: int) -> None:
        if depth > ZIP_DEPTH:
            raise Unreadable(f"{name} is a zip within {ZIP_DEPTH} others.")
        try:
            archive = zipfile.ZipFile(io.BytesIO(self.load(name, opener, (TOTAL_MIB << 20) + 1)))
        except ZIP_ERRORS as error:
            raise Unreadable(f"{name} is damaged, or is not a zip.") from error
        self.count(entries=len(archive.infolist()))
        for parts, member in members(archive):
            if not any(map(is_litter, parts)):
                inner = "/".join([name, *parts])
                self.add_file(inner, partial(open_member, archive, member, inner), depth)

    def load(self, name: str, opener: Opener, most: int) -> bytes:
        try:
            with opener() as file:
                data = file.read(most)
        except ZIP_ERRORS as error:
            cause = getattr(error, "strerror", None) or "it is damaged"
            raise Unreadable(f"{name} could not be read: {cause}.") from error
        self.count(size=len(data))
        return data

    def count(self, entries: int = 0, size: int = 0) -> None:
        self.entries += entries
        self.size += size
        if self.entries > ENTRIES:
            raise TooMuch(f"The submission holds more than {ENTRIES:,} files. Send only answers.")
        if self.size > TOTAL_MIB << 20:
            raise TooMuch(f"The submission is larger than {TOTAL_MIB} MiB. Send only answers.")


def open_plain(file: Path, name: str) -> IO[bytes]:
    if file.is_symlink() or not file.is_file():
        raise Unreadable(f"{name} is a link or a device, not a file.")
    return file.open("rb")


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> IO[bytes]:
    # Only these can be read a piece at a time, which is what holds the limits.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"{name} is compressed in an unusual way. Zip it with Deflate.")
    try:
        return open_file(archive, member)
    except Locked as error:
        raise Unreadable(f"{name} is locked with a password.") from error


def entries_of(folder: Path) -> Iterator[Path]:
    return (entry for entry in sorted(folder.iterdir()) if not is_litter(entry.name))


def is_work(entry: Path) -> bool:
    """An export also holds files of its own, such as an index."""
    suffixes = (".zip", ".cpp", *OTHER_ARCHIVES)
    return entry.is_dir() or (entry.is_file() and entry.suffix.lower() in suffixes)


def wraps_a_class(folder: Path, exercises: list[str]) -> bool:
    """Whether it is an export's top folder, and not the only student's."""
    inner = list(filter(is_work, entries_of(folder))) if folder.is_dir() else []
    if any(
        entry.stem == name or is_answer(entry.name, name) for entry in inner for name in exercises
    ):
        return False
    if len(inner) == 1:
        return wraps_a_class(inner[0], exercises)
    return sum(bool(Submission.read([entry], exercises).found) for entry in inner) > 1


def students_in(folder: Path, exercises: list[str]) -> list[Student]:
    if not folder.is_dir():
        advice = " Unzip it first." if zipfile.is_zipfile(folder) else ""
        raise BadInput(f"{folder} is not a folder.{advice}")
    entries = list(filter(is_work, entries_of(folder)))
    if len(entries) == 1 and wraps_a_class(entries[0], exercises):
        return students_in(entries[0], exercises)
    if not entries or all(entry.suffix.lower() == ".cpp" for entry in entries):
        raise BadInput(
            f"{folder} holds no submissions. It needs a folder or a zip for each student."
        )
    if any(entry.name in exercises for entry in entries):
        raise BadInput(f"{folder} is one student's work. Name the folder that holds the class.")
    places: dict[str, list[Path]] = {}
    for entry in entries:
        name = entry.stem if entry.suffix.lower() == ".zip" else entry.name
        places.setdefault(readable_name(name), []).append(entry)
    return [Student(name, places[name]) for name in sorted(places)]
