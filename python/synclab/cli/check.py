"""`synclab check`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from synclab.cli.options import Choices, CourseOption, Runtime, RuntimeOption, prepare_for
from synclab.console import say
from synclab.course.definition.course import Course, find_course
from synclab.course.definition.exercises import Exercise, nearest_root, pick, root_near
from synclab.course.judging.grader import seed_of
from synclab.course.judging.policy import practice_policy
from synclab.course.practice.progress import Progress, in_path_order
from synclab.course.practice.watch import watch as watch_answers
from synclab.errors import BadInput
from synclab.toolchain.sandbox import find_sandbox


def show_hint(exercises: list[Exercise], number: int) -> None:
    if len(exercises) > 1:
        raise BadInput(f"name one exercise: synclab check {exercises[0].name} --hint {number}")
    name, hints = exercises[0].name, exercises[0].hints()
    if number > len(hints):
        raise BadInput(f"{name} has {len(hints) or 'no'} hint{'s' * (len(hints) != 1)}.")
    say(f"{name}, hint {number} of {len(hints)}:\n\n{hints[number - 1]}")
    if number < len(hints):
        say(f"\nThe next: synclab check {name} --hint {number + 1}")


def answers_near(course: Course, exercises: list[Exercise]) -> dict[str, Exercise]:
    """Finds the answers in the handout that the user is in, even if --course names another."""
    here = nearest_root(Path.cwd())
    if not here or here == course.folder or not (here / "harness").is_dir():
        return {exercise.name: exercise for exercise in exercises}
    say(f"Answers: {here}")
    return {exercise.name: Exercise(here / exercise.name) for exercise in exercises}


def check(
    choices: Choices = None,
    hint: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show one exercise's Nth hint.")
    ] = None,
    runtime: RuntimeOption = Runtime.auto,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**64 - 1, metavar="N", help="Chooses the inputs.")
    ] = None,
    course: CourseOption = None,
    watch: Annotated[bool, typer.Option("--watch", help="Check again at each save.")] = False,
) -> None:
    """Check your answers to the exercises, in a handout, a course or the checkout."""
    found = find_course(course or root_near(Path.cwd()))
    exercises = pick(found.exercises + found.unchecked, choices or [])
    if hint:
        show_hint(exercises, hint)
        return
    exercises = exercises if choices else in_path_order(exercises)
    say(found.describe())
    inputs = seed_of(os.environ.get("USER", "")) if seed is None else seed
    progress = Progress(found, answers_near(found, exercises), inputs)
    policy = practice_policy(found, find_sandbox())
    # With --course, an instructor may be looking into a student's answer.
    prebuilts = prepare_for(exercises, runtime, policy, own_code=not course)
    if watch:
        watch_answers(progress, exercises, prebuilts[0])
    elif not progress.show(progress.judge(prebuilts)):
        raise typer.Exit(1)
