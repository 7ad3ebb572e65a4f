"""`synclab prove`."""

from textwrap import indent
from typing import Annotated

import typer

from synclab.cli.options import Choices, CourseOption, Runtime, RuntimeOption, prepare_for
from synclab.console import progress_bar, say
from synclab.course.definition.course import Course, find_course
from synclab.course.judging.policy import practice_policy
from synclab.course.judging.proof import Attempt, failed_parts, samples_of, try_samples
from synclab.course.practice.progress import say_unchecked
from synclab.errors import SynclabError
from synclab.toolchain.sandbox import find_sandbox


def show_attempt(attempt: Attempt, course: Course) -> None:
    sample, mark = attempt.sample, attempt.mark
    name = sample.file.relative_to(sample.exercise.folder.parent)
    if attempt.fault:
        say(f"WRONG  {name} {attempt.fault}, with seed {attempt.seed}:")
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
    sandbox = find_sandbox()
    say(f"Sandbox: {sandbox.describe()}")
    exercises = found.choose(choices or [])
    samples = [sample for exercise in exercises for sample in samples_of(exercise)]
    prebuilts = prepare_for(exercises, runtime, practice_policy(found, sandbox))
    with progress_bar() as bar:
        task = bar.add_task("Proving", total=len(samples))
        attempts = try_samples(samples, prebuilts, seeds, lambda attempt: bar.advance(task))
    for attempt in attempts:
        show_attempt(attempt, found)
    if wrong := sum(bool(attempt.fault) for attempt in attempts):
        raise SynclabError(
            f"{wrong} of {len(attempts)} answers did not get the verdict that is due."
        )
    say(f"\nAll {len(attempts)} answers got the verdict that is due, with each of {seeds} seeds.")
    say_unchecked({why for attempt in attempts for why in attempt.unchecked})
