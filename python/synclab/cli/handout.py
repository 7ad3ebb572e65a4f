"""`synclab handout`."""

from pathlib import Path
from typing import Annotated

import typer

from synclab.cli.options import Choices, CourseOption
from synclab.console import progress_bar, say, say_where
from synclab.course.definition.course import find_course
from synclab.course.handout import write_handout
from synclab.toolchain.compilers import find_toolchain


def handout(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    choices: Choices = None,
    course: CourseOption = None,
) -> None:
    """Export exercises for students, and an autograder for Gradescope. Neither holds a solution."""
    found = find_course(course)
    say(found.describe())
    exercises = found.choose(choices or [])
    with progress_bar() as bar:
        bar.add_task("Checking that each starter fails", total=None)
        write_handout(exercises, out, find_toolchain(), found)
    say_where(out / "exercises", "For the students")
    say_where(out / "autograder.zip", "For Gradescope, and not for the students")
    points = sum(found.points(exercise.name) for exercise in exercises)
    say(f"Set the autograder's points to {points:g}.")
