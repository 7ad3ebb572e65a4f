"""What is stored of one student, and when a new mark replaces an old one."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from synclab.course.definition.marks import VERDICTS, Mark
from synclab.course.submissions.file_names import Sender
from synclab.errors import BadInput

FORMAT = 3


@dataclass
class Record:
    student: str
    seed: int
    marks: dict[str, Mark] = field(default_factory=dict)
    sender: Sender | None = None  # Format 1 has none of these.
    seeds: dict[str, int] = field(default_factory=dict)  # Of marks from a record that was merged.
    earlier: list[Mark] = field(default_factory=list)  # Those that another result replaced.
    answers: dict[str, str] = field(default_factory=dict)  # The digest of each mark's answer.
    code: dict[str, str] = field(default_factory=dict)  # Less its comments, if it is long enough.
    kept: dict[str, str] = field(default_factory=dict)  # Why a mark was not replaced.
    unmatched: list[str] = field(default_factory=list)
    # Format 2 has none of these.
    passed_over: dict[str, list[str]] = field(default_factory=dict)  # Old copies, by exercise.
    participants: list[str] = field(default_factory=list)  # Their numbers in Moodle's assignments.
    feedback: str = ""  # The digest of their feedback file, as it was written.

    def seed_for(self, exercise: str) -> int:
        return self.seeds.get(exercise, self.seed)

    def add(self, mark: Mark, answer: str = "", code: str = "") -> None:
        """A mark is not lost to a file that is gone, or to a failure to judge the same answer."""
        exercise = mark.exercise
        old = self.marks.get(exercise)
        self.kept.pop(exercise, None)
        if old and old.verdict != "missing":
            if mark.verdict == "missing":
                self.kept[exercise] = "its file is no longer among the submissions."
                return
            # An answer that did not compile may have met a fault of the machine.
            stands = old.judged and old.check != "compile" and mark.verdict != "flagged"
            if stands and mark.for_review and answer == self.answers.get(exercise):
                if mark.fingerprint != old.fingerprint:
                    self.kept[exercise] = f"it could not be judged again. {mark.seen}"
                return
            differs = old.verdict != mark.verdict or (old.parts and old.parts != mark.parts)
            if old.judged and differs:
                self.earlier.append(old)
        self.marks[exercise], self.answers[exercise], self.code[exercise] = mark, answer, code

    def absorb(self, other: "Record") -> None:
        """Takes the marks of another record of the same student, each with its seed."""
        self.earlier += other.earlier
        self.participants += other.participants
        for exercise, mark in other.marks.items():
            own = self.marks.get(exercise)
            if mark.verdict == "missing":
                self.marks.setdefault(exercise, mark)
            elif not own or not own.judged:
                self.marks[exercise], self.seeds[exercise] = mark, other.seed_for(exercise)
                self.answers[exercise] = other.answers.get(exercise, "")
                self.code[exercise] = other.code.get(exercise, "")
            elif mark.judged and mark.verdict != own.verdict:
                self.earlier.append(mark)

    def without_output(self) -> "Record":
        """Returns a copy that is small enough to hold for a whole class."""
        marks = {name: replace(mark, output="") for name, mark in self.marks.items()}
        return replace(self, marks=marks, earlier=[replace(m, output="") for m in self.earlier])

    def as_json(self) -> str:
        record = {"format": FORMAT, **asdict(self)}
        record["marks"] = [asdict(self.marks[name]) for name in sorted(self.marks)]
        return json.dumps(record, indent=2) + "\n"


def mark_from(fields: dict[str, Any]) -> Mark:
    mark = Mark(**fields)
    blank = vars(Mark("", "", "", "", ""))
    typed = (isinstance(value, type(blank[name])) for name, value in vars(mark).items())
    if not all(typed) or mark.verdict not in VERDICTS:
        raise ValueError(mark)
    return mark


def read_record(file: Path) -> Record:
    try:
        fields = json.loads(file.read_bytes())
        if (number := fields.pop("format")) > FORMAT:
            raise BadInput(
                f"{file} has format {number}, and this synclab reads up to {FORMAT}. "
                "Update synclab, or choose another --out."
            )
        marks = {mark.exercise: mark for mark in map(mark_from, fields.pop("marks"))}
        earlier = list(map(mark_from, fields.pop("earlier", [])))
        sender = fields.pop("sender", None)
        record = Record(**fields, marks=marks, earlier=earlier, sender=sender and Sender(**sender))
        for name, value in vars(Record("", 0)).items():
            if value is not None and not isinstance(getattr(record, name), type(value)):
                raise TypeError(name)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} is damaged. Delete it to grade that student again.") from error
    return record
