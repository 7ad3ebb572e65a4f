"""The folder of grades. Several graders may use it at once, and nothing in it is lost."""

import csv
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from textwrap import indent
from typing import Any

from synclab.console import printable
from synclab.course.definition.marks import Mark, tally
from synclab.course.gradebook.records import FORMAT, Record, read_record
from synclab.course.gradebook.roster import Person, Roster
from synclab.course.judging.grader import seed_of
from synclab.csv_files import write_csv
from synclab.errors import BadInput
from synclab.files import atomic_write, refuse_foreign, write_text
from synclab.locks import locked
from synclab.templating import PAGE
from synclab.toolchain.cache import digest

RELEASED_TABLE = rb"^(\xef\xbb\xbf)?student,passed,not_judged,out_of,runtime,(\w+,)+to_review\r?\n"
FEEDBACK = rb"\nTo get the same inputs: synclab check "
NO_FILE = rb"(?!)"  # A pattern that nothing matches.
PATIENCE_S = 120


@dataclass(frozen=True)
class Grade:
    student: str
    marks: list[Mark]
    seeds: dict[str, int] = field(default_factory=dict)  # By exercise.
    remarks: dict[str, str] = field(default_factory=dict)  # By exercise, and "" for the whole.
    notes: list[str] | None = None  # For review. By default, why each mark was not judged.
    columns: dict[str, object] = field(default_factory=dict)  # Those after to_review.

    def inputs(self, mark: Mark) -> str:
        seed = self.seeds.get(mark.exercise, seed_of(self.student))
        return f"To get the same inputs: synclab check --runtime {mark.runtime} --seed {seed}"

    @property
    def runtime(self) -> str:
        return " and ".join(dict.fromkeys(mark.runtime for mark in self.marks))

    def feedback(self) -> str:
        usual = self.inputs(self.marks[0])
        parts = [f"{self.student}: {tally(self.marks)}, on the {self.runtime} runtime.\n{usual}"]
        parts.append(self.remarks.get("", ""))
        for mark in self.marks:
            own = "" if self.inputs(mark) == usual else self.inputs(mark)
            lines = "\n".join(filter(None, [self.remarks.get(mark.exercise), mark.explain(), own]))
            parts.append(f"{mark.exercise}: {mark.verdict}\n{indent(lines, '    ')}")
        return printable("\n\n".join(filter(None, parts))) + "\n"

    def row(self) -> list[object]:
        unjudged = [f"{mark.exercise}: {mark.seen}" for mark in self.marks if mark.for_review]
        counts = [sum(mark.passed for mark in self.marks), len(unjudged), len(self.marks)]
        verdicts = [mark.verdict for mark in self.marks]
        notes = " ".join(unjudged if self.notes is None else self.notes)
        return [self.student, *counts, self.runtime, *verdicts, notes, *self.columns.values()]


@dataclass
class ClassRecord:
    """What a run leaves for the next, beside the students' records."""

    course: str = ""
    roster: Roster = field(default_factory=Roster)
    tables: dict[str, str] = field(default_factory=dict)  # The digest of each, as it was written.
    exercises: list[str] = field(default_factory=list)  # Those that a regrade takes unasked.
    # By name, all the points that a table to import has given them.
    imported: dict[str, list[float]] = field(default_factory=dict)


def from_format_2(fields: dict[str, Any], table: Path) -> dict[str, Any]:
    """That format kept no marks of the roster's, and only its last table shows what it gave."""
    people = [
        person | {"other_grade": "?", "group": person["section"] if person["moodle_id"] else ""}
        for person in fields["roster"]
    ]
    imported = {}
    if table.exists() and digest(table.read_bytes()) == fields["tables"].get(table.name):
        with table.open(encoding="utf-8-sig", newline="") as file:
            imported = {row["name"]: [float(row["points"])] for row in csv.DictReader(file)}
    return fields | {"roster": {"people": people}, "exercises": [], "imported": imported}


def stored_person(fields: dict[str, Any]) -> Person:
    """One with `other_grade` has marks that were not all kept, and so could have any."""
    kept = {key: fields[key] for key in fields if key not in ("other_grade", "open_grades")}
    person = Person(**kept)
    return replace(person, possible_grades="?") if fields.get("other_grade") else person


@dataclass(frozen=True)
class Gradebook:
    folder: Path
    edited: set[str] = field(default_factory=set)  # Whose feedback this run has set aside.

    def file_of(self, student: str, part: str, suffix: str) -> Path:
        if len(student.encode()) > 200:  # A file's name holds 255 bytes, and a draft's is longer.
            student = f"{student[:40]}-{digest(student)}"
        return self.folder / part / os.fsdecode(f"{student}{suffix}".encode())  # In any locale.

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held while a file is read and written back, and never while an answer is judged."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder / ".lock", PATIENCE_S):
            yield

    def refuse_foreign_files(self, students: list[str]) -> None:
        tables = {"grades.csv": RELEASED_TABLE, "canvas.csv": NO_FILE, "moodle.csv": NO_FILE}
        # Another grader notes a table before it writes it, so look for the files first.
        present = [name for name in tables if os.path.lexists(self.folder / name)]
        own = self.class_record().tables
        for name in present:
            if name not in own:
                refuse_foreign(self.folder / name, tables[name])
        refuse_foreign(self.folder / "index.html", PAGE)
        for student in students:
            file = self.file_of(student, "feedback", ".txt")
            if os.path.lexists(file) and not self.record_of(student).feedback:
                refuse_foreign(file, FEEDBACK)

    def class_record(self) -> ClassRecord:
        file = self.folder / "class.json"
        if not file.exists():
            return ClassRecord()
        try:
            fields = json.loads(file.read_bytes())
            if fields["format"] > FORMAT:
                raise BadInput(f"{file} was written by a newer synclab. Update yours.")
            if fields["format"] == 2:
                fields = from_format_2(fields, self.folder / "grades.csv")
            people = [stored_person(person) for person in fields["roster"]["people"]]
            return ClassRecord(
                fields["course"],
                Roster(**fields["roster"] | {"people": people}),
                dict(fields["tables"]),
                list(fields["exercises"]),
                dict(fields["imported"]),
            )
        except (ValueError, KeyError, TypeError) as error:
            raise BadInput(
                f"{file} is not a file that synclab wrote, or is damaged. "
                "Move it and the tables beside it, and give --roster again."
            ) from error

    def save_class(self, record: ClassRecord) -> None:
        text = json.dumps({"format": FORMAT, **asdict(record)}, indent=2)
        write_text(self.folder / "class.json", text + "\n")

    def record_of(self, student: str) -> Record:
        file = self.file_of(student, "records", ".json")
        return read_record(file) if file.exists() else Record(student, seed_of(student))

    def records(self) -> Iterator[Record]:
        for file in sorted(self.folder.glob("records/[!.]*.json")):
            record = read_record(file)
            if file != self.file_of(record.student, "records", ".json"):
                raise BadInput(f"{file} is a copy of the record of {record.student}. Move it away.")
            yield record

    def save(self, record: Record) -> None:
        write_text(self.file_of(record.student, "records", ".json"), record.as_json())

    @contextmanager
    def editing(self, student: str) -> Iterator[Record]:
        with self.lock():
            record = self.record_of(student)
            before = record.as_json()
            yield record
            if record.as_json() != before:
                self.save(record)

    def marks_of(self, student: str) -> dict[str, Mark]:
        return self.record_of(student).marks

    def set_aside(self, file: Path) -> None:
        if file.exists():
            name = f"{file.stem}-{digest(file.read_bytes())[:8]}{file.suffix}"
            (self.folder / "replaced").mkdir(exist_ok=True)
            file.replace(self.folder / "replaced" / name)

    def retire(self, student: str) -> None:
        self.set_aside(self.file_of(student, "feedback", ".txt"))
        self.set_aside(self.file_of(student, "records", ".json"))

    def write_feedback(self, grade: Grade) -> None:
        """Keeps a file that someone may have edited, in replaced/. Hold the lock."""
        file, text = self.file_of(grade.student, "feedback", ".txt"), grade.feedback()
        record, written = self.record_of(grade.student), digest(text.encode())
        found = digest(file.read_bytes()) if file.exists() else ""
        if found not in ("", record.feedback, written):
            self.set_aside(file)
            self.edited.add(grade.student)
        if found != written:
            write_text(file, text)
        if record.feedback != written:
            self.save(replace(record, feedback=written))

    def is_as_written(self, name: str) -> bool:
        """True also if there is no such table."""
        file = self.folder / name
        return not file.exists() or digest(file.read_bytes()) == self.class_record().tables.get(
            name
        )

    def write_rows(
        self, name: str, head: Sequence[str], rows: Iterable[Sequence[object]], encoding: str
    ) -> Path:
        """A table that someone has edited is kept, in replaced/."""
        file, record = self.folder / name, self.class_record()
        with atomic_write(file) as draft:
            write_csv(draft, head, rows, encoding)
            if not self.is_as_written(name):
                self.set_aside(file)
            record.tables[name] = digest(draft.read_bytes())
            self.save_class(record)
        return file

    def write_table(self, grades: list[Grade]) -> Path:
        exercises = [mark.exercise for mark in grades[0].marks]
        head = ["student", "passed", "not_judged", "out_of", "runtime", *exercises, "to_review"]
        head += grades[0].columns
        # Without the byte-order mark, Excel garbles the accents in names.
        return self.write_rows("grades.csv", head, map(Grade.row, grades), "utf-8-sig")
