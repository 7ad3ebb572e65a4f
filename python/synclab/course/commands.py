"""`synclab check`, `handout` and `prove`."""

import os
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from synclab.console import progress_bar, say, say_where
from synclab.course.course import Course, find_course
from synclab.course.exercises import Exercise, nearest_root, pick, root_near
from synclab.course.grade_command import grade as grade
from synclab.course.grade_command import parse_shard as parse_shard
from synclab.course.handout import write_handout
from synclab.course.judge import seed_of
from synclab.course.options import Choices, CourseOption, Runtime, RuntimeOption, prepare_for
from synclab.course.progress import Progress
from synclab.course.proof import Trial, failed_parts, samples_of, try_samples
from synclab.course.toolchain import find_toolchain
from synclab.course.watch import watch as watch_answers
from synclab.errors import BadInput, SynclabError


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
    """Those of the handout that the user is in, even if --course names other checks."""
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
    say(found.describe())
    inputs = seed_of(os.environ.get("USER", "")) if seed is None else seed
    progress = Progress(found, answers_near(found, exercises), inputs)
    kits = prepare_for(exercises, runtime)
    if watch:
        watch_answers(progress, exercises, kits[0].runtime)
    if not progress.show(progress.judge(kits)):
        raise typer.Exit(1)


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


def show_trial(trial: Trial, course: Course) -> None:
    sample, mark = trial.sample, trial.mark
    name = sample.file.relative_to(sample.exercise.folder.parent)
    if trial.fault:
        say(f"WRONG  {name} {trial.fault}, with seed {trial.seed}:")
        say(indent(mark.explain(), " " * 7))
        return
    parts = ", ".join(failed_parts(mark))
    failure = f"fails {parts} ({mark.check})" if parts else f"fails {mark.check}"
    points = f"{course.earned(mark):g} of {course.points(mark.exercise):g} points"
    say(f"ok     {name} {'passes' if mark.passed else failure}: {points}")


def prove(
    choices: Choices = None,
    course: CourseOption = None,
    runtime: RuntimeOption = Runtime.gpu_less,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Sets of inputs to try.")] = 3,
) -> None:
    """Prove that each starter and each known wrong answer fails, and each solution passes."""
    found = find_course(course)
    say(found.describe())
    exercises = found.choose(choices or [])
    samples = [sample for exercise in exercises for sample in samples_of(exercise)]
    kits = prepare_for(exercises, runtime)
    with progress_bar() as bar:
        task = bar.add_task("Proving", total=len(samples))
        trials = try_samples(samples, kits, seeds, lambda trial: bar.advance(task))
    for trial in trials:
        show_trial(trial, found)
    if wrong := sum(bool(trial.fault) for trial in trials):
        raise SynclabError(f"{wrong} of {len(trials)} answers did not get the verdict that is due.")
    say(f"\nAll {len(trials)} answers got the verdict that is due, with each of {seeds} seeds.")
