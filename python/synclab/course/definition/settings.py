"""Reads an instructor's course.toml, and names whatever is wrong in it."""

import math
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from synclab import paths
from synclab.course.definition.course import Course, Terms
from synclab.course.definition.exercises import AnswerLimits, Exercise, exercises_in, limits_from
from synclab.errors import BadInput

Table = dict[str, Any]
COURSE_KEYS = ("name", "due", "hints", "install_from", "include_unlisted", "exercises")
EXERCISE_KEYS = ("points", "checks", "written_points", "hints", "hidden_checks")
LIMIT_KEYS = tuple(asdict(AnswerLimits()))


@contextmanager
def within(place: object) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from error


def parse_toml(source: bytes) -> Table:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        try:
            import tomli as tomllib
        except ImportError as error:
            install = f"{sys.executable} -m pip install tomli"
            raise BadInput(f"Python 3.10 needs a package to read it: {install}") from error
    try:
        return tomllib.loads(source.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadInput("it is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"it is not valid TOML: {error}") from error


def refuse_unknown(names: Collection[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            near = "".join(f" Did you mean {each}?" for each in get_close_matches(name, known, 1))
            raise BadInput(f"there is no {what} {name!r}.{near} Choose from: {', '.join(known)}")


def value_of(table: Table, key: str, default: Any, form: str) -> Any:
    """The value of a key, which must have the type of `default`."""
    value = table.get(key, default)
    if type(value) is not type(default):
        raise BadInput(f"{key} must be {form}, and not {value!r}.")
    return value


def points_of(table: Table, key: str, default: float = 0) -> float:
    value: float = table.get(key, default)
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise BadInput(f"{key} must be a number of points, 0 or more, and not {value!r}.")
    return value


def due_of(table: Table) -> datetime | None:
    due = table.get("due")
    if due is None:
        return None
    if not isinstance(due, date):
        raise BadInput(f"due must be like 2030-01-31T23:59:00+01:00, with no quotes: not {due!r}.")
    moment = due if isinstance(due, datetime) else datetime.combine(due, time(23, 59, 59))
    return moment if moment.tzinfo else moment.astimezone()


def share_points(table: Table, names: list[str]) -> tuple[float, dict[str, float]]:
    """The exercise's points, and each check's. Those with none of their own share what is left."""
    listed = value_of(table, "checks", {}, "a table such as { values = 2 }")
    refuse_unknown(listed, names, "check")
    given = {name: points_of(listed, name) for name in listed}
    rest = [name for name in names if name not in given]
    total = round(sum(given.values()), 9)
    if given and rest and "points" not in table:
        raise BadInput(f"give points to {', '.join(rest)} too, or give the exercise's points.")
    points = points_of(table, "points", total if given else 1)
    if total > points or (given and not rest and total != points):
        raise BadInput(f"its checks add up to {total:g} points, and points is {points:g}.")
    return points, {name: given.get(name, (points - total) / (len(rest) or 1)) for name in names}


def terms_of(exercise: Exercise, table: Table, hints: bool) -> Terms:
    refuse_unknown(table, EXERCISE_KEYS + LIMIT_KEYS, "key")
    names = exercise.check_names()
    hidden = table.get("hidden_checks", False)
    if not isinstance(hidden, bool | list):
        raise BadInput(f'hidden_checks must be true, or a list such as ["large"]: not {hidden!r}.')
    if not names and (table.get("checks") or (hidden and hidden is not True)):
        raise BadInput(
            "its check.cpp has no CHECK(name) blocks, so it is all or nothing. "
            "It takes points, and hidden_checks = true."
        )
    if isinstance(hidden, list):
        refuse_unknown(list(map(str, hidden)), names, "check")
        hidden = [name for name in names if name in hidden] or False
    points, checks = share_points(table, names)
    hints = value_of(table, "hints", hints, "true or false")
    return Terms(
        points, checks, points_of(table, "written_points"), hints, hidden == names or hidden
    )


def available(folder: Path) -> dict[str, Exercise]:
    """The exercises that a course may list. Its own replace built-in ones of the same name."""
    found = exercises_in(paths.EXERCISES) + exercises_in(folder)
    return {exercise.name: exercise for exercise in found}


def course_from(table: Table, folder: Path) -> Course:
    refuse_unknown(table, COURSE_KEYS, "key")
    listed = dict(value_of(table, "exercises", {}, "tables such as [exercises.01_timer]"))
    known = available(folder)
    for name in listed:
        if name not in known and (folder / name).is_dir():
            raise BadInput(f"{folder / name} needs a check.cpp, and a name such as 20_my_task.")
    refuse_unknown(listed, known, "exercise")
    if value_of(table, "include_unlisted", False, "true or false"):
        listed |= {each.name: {} for each in exercises_in(folder) if each.name not in listed}
    if not listed:
        raise BadInput("it lists no exercises. Add a line such as [exercises.01_timer]")
    hints = value_of(table, "hints", True, "true or false")
    terms, exercises = {}, []
    for name in listed:
        own = value_of(listed, name, {}, f"a table, as in [exercises.{name}]")
        with within(f"[exercises.{name}]"):
            terms[name] = terms_of(known[name], own, hints)
            exercises.append(Exercise(known[name].folder, limits_from(own)))
    name = value_of(table, "name", "", "text in quotes").strip() or folder.name
    source = value_of(table, "install_from", "", "text in quotes")
    return Course(name, folder, exercises, terms, due_of(table), install_from=source)


def read_settings(file: Path) -> Course:
    with within(file):
        return course_from(parse_toml(file.read_bytes()), file.parent)
