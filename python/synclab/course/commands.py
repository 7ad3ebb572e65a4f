"""`synclab check` and `handout`."""

import os
import threading
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from synclab import paths
from synclab.console import progress_bar, say, say_where
from synclab.course.exercises import Exercise, choose, root_near
from synclab.course.grade_command import grade as grade
from synclab.course.grade_command import parse_shard as parse_shard
from synclab.course.handout import write_handout
from synclab.course.judge import Marker, seed_of
from synclab.course.kit import GPU, Kit
from synclab.course.options import Choices, Runtime, RuntimeOption, prepare_for
from synclab.course.parallel import cores, in_parallel
from synclab.course.submissions import Submission
from synclab.course.toolchain import find_toolchain
from synclab.course.verdicts import Mark, tally
from synclab.errors import BadInput


def show_hint(exercises: list[Exercise], number: int) -> None:
    if len(exercises) > 1:
        raise BadInput(f"name one exercise: synclab check {exercises[0].name} --hint {number}")
    name, hints = exercises[0].name, exercises[0].hints()
    if number > len(hints):
        raise BadInput(f"{name} has {len(hints)} hints.")
    say(f"{name}, hint {number} of {len(hints)}:\n\n{hints[number - 1]}")
    if number < len(hints):
        say(f"\nThe next: synclab check {name} --hint {number + 1}")


def check(
    choices: Choices = None,
    hint: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show one exercise's Nth hint.")
    ] = None,
    runtime: RuntimeOption = Runtime.auto,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**64 - 1, metavar="N", help="Chooses the inputs.")
    ] = None,
) -> None:
    """Check your answers to the exercises, in a handout or the checkout."""
    exercises = choose(root_near(Path.cwd()), choices or [])
    if hint:
        show_hint(exercises, hint)
        return
    kits = prepare_for(exercises, runtime)
    files = {exercise.name: exercise.answer for exercise in exercises}
    inputs = seed_of(os.environ.get("USER", "")) if seed is None else seed

    def judge(kit: Kit, stop: threading.Event) -> Mark:
        places = [files[kit.exercise]] if files[kit.exercise].exists() else []
        return Marker(kit, inputs, stop).grade(Submission.read(places, [kit.exercise]))

    with progress_bar() as bar:
        task = bar.add_task("Checking", total=len(kits))
        jobs = 1 if kits[0].runtime == GPU else cores()
        marks = in_parallel(judge, kits, jobs, lambda mark: bar.advance(task))

    first = next((mark for mark in marks if not mark.passed), None)
    for mark in marks:
        say(f"{mark.exercise:20}{mark.verdict}")
        if mark is first or mark.for_review or len(marks) == 1:
            say(indent(mark.explain(), "    "))
    say(f"\n{tally(marks)}, on the {kits[0].runtime} runtime, with seed {inputs}.")
    if first:
        file = os.path.relpath(files[first.exercise])
        say(f"Next: edit {file}. The README.md beside it has the task.")
        say(f"For a hint: synclab check {first.exercise} --hint 1")
        raise typer.Exit(1)


def handout(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    choices: Choices = None,
) -> None:
    """Export exercises for students, and an autograder for Gradescope. Neither holds a solution."""
    exercises = choose(paths.EXERCISES, choices or [])
    with progress_bar() as bar:
        bar.add_task("Checking that each starter fails", total=None)
        write_handout(exercises, out, find_toolchain())
    say_where(out / "exercises", "For the students")
    say_where(out / "autograder.zip", "For Gradescope")
    say(f"Set the autograder's points to {len(exercises)}: one for each exercise.")
