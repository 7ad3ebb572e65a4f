"""The folder of grades: a record and a feedback file for each student, and the class's CSV."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from textwrap import indent

from synclab.console import printable
from synclab.course.judge import seed_of
from synclab.course.kit import digest
from synclab.course.verdicts import VERDICTS, Mark, tally
from synclab.errors import BadInput
from synclab.files import refuse_foreign, write_csv, write_text

FORMAT = 1
TABLE = rb"^(\xef\xbb\xbf)?student,passed,not_judged,out_of,runtime,(\d\d_\w+,)+to_review\r?\n"
FEEDBACK = rb"\nTo get the same inputs: synclab check "


@dataclass(frozen=True)
class Grade:
    student: str
    marks: list[Mark]

    def feedback(self) -> str:
        runtime, seed = self.marks[0].runtime, seed_of(self.student)
        parts = [
            f"{self.student}: {tally(self.marks)}, on the {runtime} runtime.\n"
            f"To get the same inputs: synclab check --runtime {runtime} --seed {seed}"
        ]
        for mark in self.marks:
            parts.append(f"{mark.exercise}: {mark.verdict}\n{indent(mark.explain(), '    ')}")
        return printable("\n\n".join(parts)) + "\n"

    def row(self) -> list[object]:
        notes = [f"{mark.exercise}: {mark.seen}" for mark in self.marks if mark.for_review]
        counts = [sum(mark.passed for mark in self.marks), len(notes), len(self.marks)]
        verdicts = [mark.verdict for mark in self.marks]
        return [self.student, *counts, self.marks[0].runtime, *verdicts, " ".join(notes)]


@dataclass(frozen=True)
class Gradebook:
    folder: Path

    def file_of(self, student: str, part: str, suffix: str) -> Path:
        if len(student.encode()) > 200:  # A file's name holds 255 bytes, and a draft's is longer.
            student = f"{student[:40]}-{digest(student)}"
        return self.folder / part / f"{student}{suffix}"

    def refuse_foreign_files(self, students: list[str]) -> None:
        refuse_foreign(self.folder / "grades.csv", TABLE)
        for student in students:
            refuse_foreign(self.file_of(student, "feedback", ".txt"), FEEDBACK)

    def marks_of(self, student: str) -> dict[str, Mark]:
        file = self.file_of(student, "records", ".json")
        if not file.exists():
            return {}
        try:
            record = json.loads(file.read_bytes())
            if record["format"] > FORMAT:
                raise BadInput(
                    f"{file} has format {record['format']}, and this synclab reads up to {FORMAT}. "
                    "Update synclab, or choose another --out."
                )
            marks = [Mark(**mark) for mark in record["marks"]]
            for mark in marks:
                texts = all(
                    isinstance(v, dict if k == "parts" else str) for k, v in vars(mark).items()
                )
                if not texts or mark.verdict not in VERDICTS:
                    raise ValueError(mark)
        except (ValueError, KeyError, TypeError) as error:
            raise BadInput(f"{file} is damaged. Delete it to grade that student again.") from error
        return {mark.exercise: mark for mark in marks}

    def store(self, student: str, marks: dict[str, Mark]) -> None:
        record = {"format": FORMAT, "student": student, "seed": seed_of(student)}
        record["marks"] = [asdict(marks[name]) for name in sorted(marks)]
        write_text(self.file_of(student, "records", ".json"), json.dumps(record, indent=2) + "\n")

    def write_feedback(self, grade: Grade) -> None:
        write_text(self.file_of(grade.student, "feedback", ".txt"), grade.feedback())

    def write_table(self, grades: list[Grade]) -> Path:
        exercises = [mark.exercise for mark in grades[0].marks]
        head = ["student", "passed", "not_judged", "out_of", "runtime", *exercises, "to_review"]
        # Without the byte-order mark, Excel garbles the accents in names.
        write_csv(self.folder / "grades.csv", head, map(Grade.row, grades), "utf-8-sig")
        return self.folder / "grades.csv"
