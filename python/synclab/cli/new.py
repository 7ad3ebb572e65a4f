"""`synclab new course` and `synclab new exercise`: working ones, to edit."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from synclab.cli.options import CourseOption
from synclab.console import say
from synclab.course.definition.exercises import SETTINGS, nearest_root, root_of
from synclab.course.definition.settings import available, parse_toml, within
from synclab.course.handout import TEMPLATES
from synclab.errors import BadInput
from synclab.files import atomic_write, new_files

FIRST_NUMBER = 21  # Those below are left to the built-in exercises.
new = typer.Typer(help="Make a course, or an exercise in one.", no_args_is_help=True)


@new.command("course")
def new_course(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a course with two built-in exercises."""
    if os.path.lexists(folder / SETTINGS):
        raise BadInput(f"{folder / SETTINGS} is already there. Nothing was written.")
    with new_files({folder / SETTINGS: (TEMPLATES / SETTINGS).read_bytes()}):
        say(f"Made {folder / SETTINGS}. Edit it to choose the exercises and their points.")
    say("To add your own, in that folder: synclab new exercise NAME")


def full_name(wanted: str, taken: list[str]) -> str:
    found = re.fullmatch(r"(?:(\d\d?)_)?([a-z][a-z0-9_]*)", re.sub("[ -]", "_", wanted.lower()))
    if not found:
        raise BadInput(f"name it with letters, digits and _, such as two_streams: not {wanted!r}.")
    number = int(found[1] or max(FIRST_NUMBER, *(int(name[:2]) + 1 for name in taken)))
    if number > 99:
        raise BadInput(f"the numbers end at 99. Choose a free one, as in 50_{found[2]}.")
    for name in taken:
        if name[3:] == found[2]:
            raise BadInput(f"there is already an exercise {name}. Choose another name.")
    return f"{number:02}_{found[2]}"


def entry_for(name: str, settings: Path) -> bytes:
    """What is to be added to the settings."""
    before, entry = settings.read_bytes(), f"\n[exercises.{name}]\npoints = 4\n".encode()
    with within(settings):
        listed = parse_toml(before).get("exercises")
    if isinstance(listed, dict) and name in listed:
        return b""
    try:
        parse_toml(before + entry)
    except BadInput as error:
        raise BadInput(f"{settings} must list each exercise as [exercises.NAME].") from error
    return entry.replace(b"\n", b"\r\n") if b"\r\n" in before else entry


@new.command("exercise")
def new_exercise(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as two_streams or 30_scan.")],
    course: CourseOption = None,
) -> None:
    """Add an exercise to a course: a starter, checks, a solution and a wrong answer."""
    root = root_of(course) if course else nearest_root(Path.cwd())
    if not root or not (root / SETTINGS).is_file():
        raise BadInput(f"there is no {SETTINGS} here. To make a course: synclab new course DIR")
    name = full_name(name, list(available(root)))
    if os.path.lexists(root / name):
        raise BadInput(f"{root / name} is already there. Nothing was written.")
    entry = entry_for(name, root / SETTINGS)
    template = TEMPLATES / "exercise"
    files = {}
    for file in filter(Path.is_file, sorted(template.rglob("*"))):
        target = root / name / str(file.relative_to(template)).replace("NN_name", name)
        files[target] = file.read_bytes().replace(b"NN_name", name.encode())
    settings = (root / SETTINGS).resolve()
    with new_files(files), atomic_write(settings) as draft:
        draft.write_bytes(settings.read_bytes() + entry)
        draft.chmod(settings.stat().st_mode)
    say("\n".join(map(os.path.relpath, files)))
    say(f"\nIt is listed in {SETTINGS}. Edit its files, and then: synclab prove {name}")
