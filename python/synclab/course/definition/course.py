"""A course: which exercises, and what each is worth. Every command finds it by the same rule."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from synclab import paths
from synclab.course.definition.exercises import (
    EXPORT,
    SETTINGS,
    Exercise,
    exercises_in,
    limits_from,
    nearest_root,
    pick,
    root_of,
)
from synclab.course.definition.marks import Mark
from synclab.errors import BadInput

FORMAT = 2  # Of course.json. Format 1 lacks "limits".


@dataclass(frozen=True)
class Terms:
    """What one exercise is worth, and what of it the students do not get."""

    points: float = 1
    checks: dict[str, float] = field(default_factory=dict)  # Empty if it is all or nothing.
    written_points: float = 0
    hints: bool = True
    hidden_checks: list[str] | bool = False  # True keeps the whole of check.cpp back.

    def shown_checks(self) -> dict[str, float]:
        """The points of the checks that a handout holds."""
        hidden = self.checks if self.hidden_checks is True else self.hidden_checks or []
        return {name: points for name, points in self.checks.items() if name not in hidden}


@dataclass(frozen=True)
class Course:
    name: str
    folder: Path
    exercises: list[Exercise]
    terms: dict[str, Terms]
    due: datetime | None = None  # It has a time zone.
    withheld: dict[str, float] = field(default_factory=dict)  # Points of checks not in a handout.
    unchecked: list[Exercise] = field(default_factory=list)  # In a handout, without their checks.
    install_from: str = ""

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
        if not self.exercises:
            raise BadInput(f"{self.folder} holds no checks. Name the instructor's with --course.")
        return pick(self.exercises, choices)

    def describe(self) -> str:
        places = dict.fromkeys(str(exercise.folder.parent) for exercise in self.exercises)
        text = f"Course: {self.name} ({self.folder})\nChecks: {' and '.join(places) or 'none'}"
        return text + (", less those that the instructor keeps" if self.withheld else "")

    def as_json(self) -> str:
        terms = {name: asdict(each) for name, each in self.terms.items()}
        due = self.due and self.due.isoformat()
        export = {"format": FORMAT, "name": self.name, "due": due, "withheld": self.withheld}
        limits = {each.name: asdict(each.limits) for each in self.exercises}
        return json.dumps(export | {"exercises": terms, "limits": limits}, indent=2) + "\n"


def read_export(file: Path) -> Course:
    try:
        export = json.loads(file.read_bytes())
        if export["format"] > FORMAT:
            raise BadInput(f"{file} was made by a newer synclab. Update yours.")
        terms = {name: Terms(**each) for name, each in export["exercises"].items()}
        due = datetime.fromisoformat(export["due"]) if export["due"] else None
        present = plain_course(file.parent)
        terms |= {name: each for name, each in present.terms.items() if name not in terms}
        limits, withheld = export.get("limits", {}), export["withheld"]
        listed = [Exercise(file.parent / n, limits_from(limits.get(n, {}))) for n in terms]
        checked = [each for each in listed if each.name in present.terms]
        unchecked = [each for each in listed if each not in checked and each.name in withheld]
        return Course(export["name"], file.parent, checked, terms, due, withheld, unchecked)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(f"{file} is damaged. Take it from the handout again.") from error


def plain_course(root: Path) -> Course:
    """The course of a folder with no settings: its exercises, at one point each."""
    exercises, terms = exercises_in(root), {}
    for exercise in exercises:
        names = exercise.check_names()
        terms[exercise.name] = Terms(checks={name: 1 / len(names) for name in names})
    return Course("synclab's exercises", root, exercises, terms)


def find_course(folder: Path | None) -> Course:
    """The course in `folder`, or else that around the current folder, or else the built-in one."""
    folder = folder or nearest_root(Path.cwd()) or paths.EXERCISES
    root = root_of(folder)
    if not root:
        why = f"has no {SETTINGS}" if folder.is_dir() else "is not a folder"
        raise BadInput(f"{folder} {why}. To make a course: synclab new course DIR")
    if (root / SETTINGS).is_file():
        from synclab.course.definition.settings import read_settings  # The autograder has no TOML.

        return read_settings(root / SETTINGS)
    if (root / "runtime").is_dir() and not (root / "runtime/compile.flags").exists():
        raise BadInput(
            f"{root} is a handout from before the race checker. Ask your instructor for a new one "
            "(synclab handout), and copy your answers into it."
        )
    if (root / EXPORT).is_file():
        return read_export(root / EXPORT)
    return plain_course(root)
