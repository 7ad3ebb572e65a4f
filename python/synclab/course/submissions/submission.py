"""One student's files: which of them answers each exercise, and which headers an answer needs."""

import io
import os
import posixpath
import zipfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from synclab.course.submissions.exports import OTHER_ARCHIVES
from synclab.course.submissions.file_names import (
    HEADER,
    SOURCE,
    exercise_in,
    is_old_copy,
    split_upload,
    without_copy_number,
)
from synclab.course.submissions.includes import HOME, included_by
from synclab.course.submissions.places import (
    TOTAL_MIB,
    Place,
    Unreadable,
    entries_of,
    name_of,
    open_place,
    open_plain,
    top_of,
)
from synclab.zips import ZIP_ERRORS

ANSWER_KIB = 256
ENTRIES = 10_000
ZIP_DEPTH = 2
HELPERS = 50
# What a handout or its build holds besides the answers.
GIVEN_FILES = ("check.cpp", "task.hpp")
GIVEN_FOLDERS = {"harness", "runtime", "gpuless", "instructor", "CMakeFiles"}
# How a file is known to be an exercise's. The lowest that is there counts.
BY_NAME, BY_FOLDER, OLD_COPY = range(3)

Opener = Callable[[], IO[bytes]]
File = tuple[str, Opener]


class TooMuch(Unreadable):
    """The submission as a whole is past a limit."""


@dataclass
class Submission:
    exercises: list[str]
    found: dict[str, dict[bytes, str]] = field(default_factory=dict)  # Contents, and where.
    problems: dict[str, str] = field(default_factory=dict)  # By exercise. "" could hide any.
    entries: int = 0
    size: int = 0
    given: Collection[str] = GIVEN_FILES
    files: list[File] = field(default_factory=list)  # All but the archives.
    by_path: dict[str, list[File]] = field(default_factory=dict)  # As an #include may name them.
    # By exercise: the student's files that the answer includes, by where to put them.
    helpers: dict[str, dict[str, bytes]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    passed_over: dict[str, list[str]] = field(default_factory=dict)  # Old copies, by exercise.
    beside: Path | None = None  # For a lone answer, the folder from which it includes.

    @classmethod
    def read(
        cls, places: Sequence[Place], exercises: list[str], given: Collection[str] = ()
    ) -> "Submission":
        """`given` names the files that come with the exercises, other than the answers."""
        submission = cls(exercises, given={*GIVEN_FILES, *given})
        try:
            for place in places:
                submission.add_place(place)
            submission.choose_answers()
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

    def unmatched(self) -> list[str]:
        """Source files that nothing uses, and other files that are named as a missing answer."""
        missing = [name for name in self.exercises if name not in self.found]
        names = {
            name for name, _ in self.files if name not in self.used and not self.is_given(name)
        }
        return [
            name
            for name in sorted(names)
            if SOURCE.search(name)
            or HEADER.search(name)
            or exercise_in(posixpath.basename(name), missing)
        ]

    def add_place(self, place: Place) -> None:
        if place.is_dir():
            self.add_folder(place, "", 0)
            return
        name = split_upload(name_of(place))[1]
        if isinstance(place, Path):
            if place.stem in self.exercises and name == place.name:
                self.beside = place.parent
            place = place.resolve()  # Whoever put a link here is not the student.
        self.add_file(name, partial(open_place, place, name), 0)

    def add_folder(self, top: Place, prefix: str, depth: int) -> None:
        folders = [(top, prefix)]
        for folder, path in folders:
            try:
                entries = list(entries_of(folder))
            except OSError as error:
                self.problems[""] = f"A folder could not be read: {error.strerror}."
                continue
            self.count(entries=len(entries))
            for entry in entries:
                name = path + name_of(entry)
                if not entry.is_dir():
                    self.add_file(name, partial(open_place, entry, name), depth)
                elif not entry.is_symlink():
                    folders.append((entry, f"{name}/"))

    def add_file(self, name: str, opener: Opener, depth: int) -> None:
        try:
            if name.lower().endswith(".zip"):
                self.add_zip(name, opener, depth + 1)
            elif name.lower().endswith(OTHER_ARCHIVES):
                raise Unreadable(f"{name} is not a zip, and other archives are not opened.")
            else:
                self.files.append((name, opener))
                for path in {name, without_copy_number(name)}:
                    anywhere = [] if self.is_given(path) else [f"*/{posixpath.basename(path)}"]
                    for key in (path, *anywhere):
                        self.by_path.setdefault(key, []).append((name, opener))
        except TooMuch:
            raise
        except Unreadable as error:
            self.problems[""] = str(error)

    def add_zip(self, name: str, opener: Opener, depth: int) -> None:
        if depth > ZIP_DEPTH:
            raise Unreadable(f"{name} is a zip within {ZIP_DEPTH} others.")
        try:
            archive = zipfile.ZipFile(io.BytesIO(self.load(name, opener, (TOTAL_MIB << 20) + 1)))
        except ZIP_ERRORS as error:
            raise Unreadable(f"{name} is damaged, or is not a zip.") from error
        self.add_folder(top_of(archive), f"{name}/", depth)

    def is_given(self, name: str) -> bool:
        *folders, base = name.split("/")
        return without_copy_number(base) in self.given or not GIVEN_FOLDERS.isdisjoint(folders)

    def claim_of(self, name: str) -> tuple[str, int]:
        """The exercise that a source file may answer, and how that is known."""
        file = PurePosixPath(name)
        by_name = exercise_in(file.name, self.exercises)
        by_folder = "" if self.is_given(name) else exercise_in(file.parent.name, self.exercises)
        if (exercise := by_name or by_folder) and is_old_copy(file.name, exercise):
            return exercise, OLD_COPY
        return exercise, BY_NAME if by_name else BY_FOLDER

    def choose_answers(self) -> None:
        claims: dict[str, dict[int, list[File]]] = {}
        for name, opener in self.files:
            if SOURCE.search(name):
                exercise, rank = self.claim_of(name)
                claims.setdefault(exercise, {}).setdefault(rank, []).append((name, opener))
        for exercise in filter(claims.__contains__, self.exercises):
            best = claims[exercise][min(claims[exercise])]
            old = [file for file in claims[exercise].get(OLD_COPY, []) if file not in best]
            self.used.update(name for name, _ in best + old)
            self.passed_over[exercise] = sorted(name for name, _ in old)
            try:
                self.found[exercise] = {}
                for name, opener in best:
                    self.found[exercise].setdefault(self.source(name, opener), name)
                for source, name in self.found[exercise].items():
                    self.helpers[exercise] = self.helpers_of(source, name, exercise)
            except TooMuch:
                raise
            except Unreadable as error:
                self.problems[exercise] = str(error)

    def helpers_of(self, answer: bytes, name: str, exercise: str) -> dict[str, bytes]:
        helpers = dict(islice(included_by(answer, name, exercise, self.header), HELPERS + 1))
        if len(helpers) > HELPERS:
            raise Unreadable(f"{name} includes more than {HELPERS} of your files.")
        # The course's own files count, whatever the student did to their copies.
        for path in filter(self.is_given, list(helpers)):
            helpers[path] = f"#include <{posixpath.basename(path)}>\n".encode()
            if posixpath.dirname(path) == HOME.format(exercise):
                del helpers[path]
        return helpers

    def header(self, sought: str) -> tuple[bytes, str] | None:
        files = self.by_path.get(sought, [])
        if self.beside and os.path.isfile(file := self.beside / sought):  # noqa: PTH113
            files = [(sought, partial(open_plain, file.resolve(), sought))]
        if files and self.is_given(sought):
            return b"", sought
        versions = {self.source(name, opener): name for name, opener in files}
        self.used.update(name for name, _ in files)
        if len(versions) > 1:
            listed = ", ".join(sorted(versions.values())[:5])
            raise Unreadable(f"{len(versions)} different files could be one header: {listed}.")
        return next(iter(versions.items()), None)

    def source(self, name: str, opener: Opener) -> bytes:
        source = self.load(name, opener, ANSWER_KIB * 1024 + 1)
        if len(source) > ANSWER_KIB * 1024:
            raise Unreadable(f"{name} is larger than {ANSWER_KIB} KiB.")
        return source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")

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
