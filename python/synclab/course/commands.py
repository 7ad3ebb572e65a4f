"""`synclab check`, `handout` and `grade`."""

import os
import re
import threading
from enum import Enum
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from synclab import paths
from synclab.console import progress_bar, say, say_where
from synclab.course.batch import grade_class
from synclab.course.exercises import Exercise, choose, exercises_in, root_near
from synclab.course.gradebook import Grade, Gradebook
from synclab.course.handout import write_handout
from synclab.course.judge import Marker, seed_of
from synclab.course.kit import GPU, GPU_LESS, Kit, prepare, why_no_gpu
from synclab.course.parallel import cores, in_parallel
from synclab.course.submissions import Submission, students_in
from synclab.course.toolchain import find_toolchain
from synclab.course.verdicts import Mark, tally
from synclab.errors import BadInput, NoGpu


class Runtime(str, Enum):
    auto = "auto"
    gpu = GPU
    gpu_less = GPU_LESS


Choices = Annotated[
    list[str] | None,
    typer.Argument(metavar="[EXERCISE]...", help="By name or number. All of them by default."),
]
RuntimeOption = Annotated[Runtime, typer.Option(help="auto takes the GPU if it can.")]


def prepare_for(exercises: list[Exercise], wanted: Runtime) -> list[Kit]:
    """Says which runtime it chose."""
    tools = find_toolchain()
    with progress_bar() as bar:
        bar.add_task("Compiling the checks", total=None)
        reason = "" if wanted == Runtime.gpu_less else why_no_gpu(tools)
        if reason and wanted == Runtime.gpu:
            raise NoGpu(f"no usable GPU: {reason}.\n--runtime {GPU_LESS} needs none.")
        runtime = GPU_LESS if reason or wanted == Runtime.gpu_less else GPU
        say(f"Runtime: {runtime}" + (f" (no usable GPU: {reason})" if reason else ""))
        return prepare(exercises, runtime, tools)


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


def parse_shard(shard: str) -> slice:
    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadInput(f"--shard takes I/N, with I from 1 to N, and not {shard!r}.")
    return slice(int(match[1]) - 1, None, int(match[2]))


def grade(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds a folder or a zip for each student.")
    ],
    choices: Choices = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. DIR-grades by default.")
    ] = None,
    runtime: RuntimeOption = Runtime.gpu_less,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Students at once. One a core, or 1 on a GPU."),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Only the Ith of N parts, and no CSV.")
    ] = None,
) -> None:
    """Grade a class into a CSV and a feedback file each. Run it again to resume."""
    exercises = choose(paths.EXERCISES, choices or [])
    students = students_in(folder, [exercise.name for exercise in exercises_in(paths.EXERCISES)])
    if shard:
        students = students[parse_shard(shard)]
    book = Gradebook(out or Path(f"{folder.resolve()}-grades"))
    if book.folder.resolve().is_relative_to(folder.resolve()):
        raise BadInput(f"{book.folder} is among the submissions. Choose another --out.")
    book.refuse_foreign_files([student.name for student in students])
    book.folder.mkdir(parents=True, exist_ok=True)
    kits = prepare_for(exercises, runtime)

    with progress_bar() as bar:
        task = bar.add_task("Grading", total=len(students))

        def show(grade: Grade) -> None:
            say(f"{grade.student:40} {tally(grade.marks)}")
            bar.advance(task)

        jobs = jobs or (1 if kits[0].runtime == GPU else cores())
        grades = grade_class(students, kits, book, jobs, show)

    if waiting := sum(any(mark.for_review for mark in grade.marks) for grade in grades):
        say(f"\n{waiting} of {len(grades)} need your review: see the column to_review.")
    say_where(book.folder / "feedback", "Feedback")
    if not shard:
        say_where(book.write_table(grades), "Grades")
