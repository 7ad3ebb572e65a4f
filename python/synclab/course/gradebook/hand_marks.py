"""marks.csv, in which the instructor enters written answers' marks, overrides and adjustments."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from synclab.course.definition.course import Course
from synclab.course.gradebook.spreadsheets import SheetLine, read_sheet
from synclab.course.submissions.file_names import folded
from synclab.errors import BadInput

HAND_MARKS = "marks.csv"


@dataclass(frozen=True)
class HandMarks:
    written: dict[str, float] = field(default_factory=dict)  # By exercise.
    overrides: dict[str, float] = field(default_factory=dict)
    adjustment: float = 0
    feedback: str = ""


def head_for(exercises: list[str], written: list[str]) -> list[str]:
    marks = [f"{name}_written" for name in written] + [f"{name}_override" for name in exercises]
    return ["student", "name", *marks, "adjustment", "feedback"]


def written_limits(course: Course) -> dict[str, float]:
    """A course that gives no written_points at all leaves each amount to the instructor."""
    limits = {exercise.name: course.written_points(exercise.name) for exercise in course.exercises}
    return limits if any(limits.values()) else dict.fromkeys(limits, math.inf)


def marks_in(row: SheetLine, kind: str, limits: dict[str, float]) -> dict[str, float]:
    marks = {}
    for exercise, most in limits.items():
        column = f"{exercise}_{kind}"
        if (points := row.number(folded(column), column)) is not None:
            if not 0 <= points <= most:
                allowed = {0: "0, as the course gives it no points", math.inf: "0 or more"}.get(
                    most, f"from 0 to {most:g}"
                )
                raise BadInput(
                    f"{row.place}: {column} is {points:g}, and must be {allowed}. "
                    "A bonus or a penalty goes under adjustment."
                )
            marks[exercise] = points
    return marks


def loosely(name: str) -> str:
    """A spreadsheet drops the zeros in front of a number."""
    return re.sub(r"^0+(?=\d+$)", "", folded(name))


def read_hand_marks(
    file: Path, course: Course, students: dict[str, set[str]]
) -> tuple[dict[str, HandMarks], list[str]]:
    """By student, and warnings. `students` gives each one's other names."""
    if not file.exists():
        return {}, []
    exercises = [exercise.name for exercise in course.exercises]
    columns = list(map(folded, head_for(exercises, exercises)))
    sheet = read_sheet(file, columns)
    head, rows = sheet.columns, sheet.lines()
    if "student" not in head:
        raise BadInput(f"{file} has no column named student. Add it, or move the file away.")
    meant = defaultdict(set)
    for student, names in students.items():
        for name in {student, *names}:
            meant[loosely(name)].add(student)

    entered: dict[str, HandMarks] = {}
    for row in rows:
        marks = HandMarks(
            marks_in(row, "written", written_limits(course)),
            marks_in(row, "override", {name: course.points(name) for name in exercises}),
            row.number("adjustment", "adjustment") or 0,
            row.first("feedback"),
        )
        if marks == HandMarks():
            continue
        name = row.first("student", "name")
        found = sorted({name} if name in students else meant[loosely(name)] if name else ())
        if len(found) != 1:
            who = f"could be {' or '.join(found)}" if found else "is not in the class"
            raise BadInput(f"{row.place}: {name!r} {who}. Name the student as grades.csv does.")
        if entered.setdefault(found[0], marks) != marks:
            raise BadInput(f"{row.place}: {found[0]} has other marks in an earlier row. Keep one.")

    filled = {column for row in rows for column in row.cells}
    warnings = [
        f"{file}: column {number} ({name or 'with no name'}) is not one of the course's, "
        "and counts for nothing."
        for number, name in enumerate(head, 1)
        if name in filled and name not in columns
    ]
    return entered, warnings
