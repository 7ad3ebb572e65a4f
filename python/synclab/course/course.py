"""A course: which exercises, and what each is worth. Every command finds it by the same rule."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from synclab import paths
from synclab.course.exercises import Exercise, exercises_in, pick
from synclab.course.verdicts import Mark
from synclab.errors import BadInput

SETTINGS = "course.toml"  # The instructor's.
EXPORT = "course.json"  # In a handout and the autograder, which so need no reader of TOML.
FORMAT = 1


@dataclass(frozen=True)
class Terms:
    """What one exercise is worth, and what of it the students do not get."""

    points: float = 1
    checks: dict[str, float] = field(default_factory=dict)  # Empty if it is all or nothing.
    written_points: float = 0
    hints: bool = True
    hidden_checks: list[str] | bool = False  # True keeps the whole of check.cpp back.


@dataclass(frozen=True)
class Course:
    name: str
    folder: Path
    exercises: list[Exercise]
    terms: dict[str, Terms]
    due: datetime | None = None  # It has a time zone.
    withheld: dict[str, float] = field(default_factory=dict)  # Points of checks not in a handout.

    def points(self, exercise: str) -> float:
        return self.terms[exercise].points

    def written_points(self, exercise: str) -> float:
        return self.terms[exercise].written_points

    def earned(self, mark: Mark) -> float:
        terms = self.terms[mark.exercise]
        if mark.passed:
            return terms.points
        passed = [points for name, points in terms.checks.items() if mark.parts.get(name)]
        # If every check passed and the answer did not, its fault is one that spoils them all.
        return round(sum(passed), 2) if len(passed) < len(terms.checks) else 0

    def choose(self, choices: list[str]) -> list[Exercise]:
        return pick(self.exercises, choices)

    def describe(self) -> str:
        places = dict.fromkeys(str(exercise.folder.parent) for exercise in self.exercises)
        text = f"Course: {self.name} ({self.folder})\nChecks: {' and '.join(places)}"
        return text + (", less those that the instructor keeps" if self.withheld else "")

    def as_json(self) -> str:
        terms = {exercise.name: asdict(self.terms[exercise.name]) for exercise in self.exercises}
        due = self.due and self.due.isoformat()
        export = {"format": FORMAT, "name": self.name, "due": due, "withheld": self.withheld}
        return json.dumps(export | {"exercises": terms}, indent=2) + "\n"


def plain_terms(exercise: Exercise) -> Terms:
    names = exercise.check_names()
    return Terms(checks={name: 1 / len(names) for name in names})


def read_export(file: Path) -> Course:
    try:
        export = json.loads(file.read_bytes())
        if export["format"] > FORMAT:
            raise BadInput(f"{file} was made by a newer synclab. Update yours.")
        terms = {name: Terms(**each) for name, each in export["exercises"].items()}
        due = datetime.fromisoformat(export["due"]) if export["due"] else None
        exercises = [Exercise(file.parent / name) for name in terms]
        present = [exercise for exercise in exercises if exercise.folder.is_dir()]
        return Course(export["name"], file.parent, present, terms, due, export["withheld"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} is damaged. Take it from the handout again.") from error


def course_in(folder: Path) -> Course | None:
    for root in (folder, folder / "exercises"):
        if (root / SETTINGS).is_file():
            from synclab.course.settings import read_settings  # The autograder has no TOML.

            return read_settings(root / SETTINGS)
        if (root / "harness").is_dir() and (root / EXPORT).is_file():
            return read_export(root / EXPORT)
        if (root / "harness").is_dir() and (exercises := exercises_in(root)):
            terms = {exercise.name: plain_terms(exercise) for exercise in exercises}
            return Course("synclab's exercises", root, exercises, terms)
    return None


def course_near(start: Path) -> Course | None:
    """The course, handout or checkout that holds `start`."""
    return next(filter(None, map(course_in, (start, *start.parents))), None)


def find_course(folder: Path | None) -> Course:
    """The one that is named, or else that around the current folder, or else the built-in one."""
    if folder is None and (course := course_near(Path.cwd())):
        return course
    folder = folder or paths.EXERCISES
    if course := course_in((folder.parent if folder.name == SETTINGS else folder).resolve()):
        return course
    why = f"has no {SETTINGS}" if folder.is_dir() else "is not a folder"
    raise BadInput(f"{folder} {why}. To make a course: synclab new course DIR")
