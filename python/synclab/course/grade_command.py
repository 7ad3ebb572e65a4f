"""`synclab grade`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.console import progress_bar, say, say_where
from synclab.course.batch import grade_class
from synclab.course.exercises import choose, exercises_in
from synclab.course.gradebook import Grade, Gradebook
from synclab.course.kit import GPU
from synclab.course.options import Choices, Runtime, RuntimeOption, prepare_for
from synclab.course.parallel import cores
from synclab.course.submissions import students_in
from synclab.course.verdicts import tally
from synclab.errors import BadInput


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
