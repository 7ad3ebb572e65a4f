"""`synclab grade`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from synclab import paths
from synclab.cli.options import Choices, CourseOption, Runtime, RuntimeOption, prepare_for
from synclab.console import progress_bar, say, say_where
from synclab.course.definition.course import Course, find_course
from synclab.course.definition.marks import tally
from synclab.course.gradebook.class_grading import grade_class
from synclab.course.gradebook.class_page import changes_in
from synclab.course.gradebook.enrolment import enrol
from synclab.course.gradebook.outputs import write_outputs
from synclab.course.gradebook.participants import Participants
from synclab.course.gradebook.points import scores_in, some
from synclab.course.gradebook.roster_files import read_roster
from synclab.course.gradebook.storage import Grade, Gradebook
from synclab.course.judging.policy import grading_policy
from synclab.course.submissions.exports import students_in
from synclab.errors import BadInput
from synclab.toolchain.gpu import GPU
from synclab.toolchain.parallel import cores


def parse_shard(shard: str) -> slice:
    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadInput(f"--shard takes I/N, with I from 1 to N, and not {shard!r}.")
    return slice(int(match[1]) - 1, None, int(match[2]))


def gradebook_for(export: Path, out: Path | None) -> Gradebook:
    export = export.resolve()
    beside = export.parent / (export.stem if export.is_file() else export.name)
    gradebook = Gradebook(out or Path(f"{beside}-grades"))
    if gradebook.folder.resolve().is_relative_to(export):
        raise BadInput(f"{gradebook.folder} is among the submissions. Choose another --out.")
    return gradebook


def usual_exercises(gradebook: Gradebook, course: Course) -> list[str]:
    """Returns those that are graded if none is named. An update of synclab adds none to them."""
    names = [exercise.name for exercise in course.exercises]
    if course.folder.resolve() != paths.EXERCISES.resolve():
        return names
    earlier = {*gradebook.class_record().exercises}
    earlier = earlier or {name for record in gradebook.records() for name in record.marks}
    return [name for name in names if name in earlier] or names


def show_results(gradebook: Gradebook, course: Course) -> None:
    with gradebook.lock():
        scores, warnings, files = write_outputs(gradebook, course)
    say("")
    if waiting := sum(bool(score.notes()) for score in scores):
        say(f"{waiting} of {len(scores)} need your review: see the column to_review.")
    if twins := [score.student for score in scores if score.twins]:
        say(f"Identical answers, under identical_to: {some(twins)}.")
    if changed := list(dict.fromkeys(student for student, _, _ in changes_in(scores))):
        say(f"Marks that a regrade changed are listed on the page: {some(changed)}.")
    for warning in warnings:
        say(f"Warning: {warning}")
    for what, file in files.items():
        say_where(file, what)


def grade(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR",
            help="Canvas's or Moodle's export, zipped or not, or a folder or zip for each student.",
        ),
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
    course: CourseOption = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="The class list, so that everyone has a row. It is kept."),
    ] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run the students' code with all of your rights.")
    ] = False,
) -> None:
    """Grade a class into CSVs, a page and a feedback file each. Run it again to resume."""
    found = find_course(course)
    exercises = found.choose(choices or [])
    share = parse_shard(shard) if shard else slice(None)
    gradebook = gradebook_for(folder, out)
    policy = grading_policy(found, [folder, gradebook.folder], no_sandbox)
    earlier = gradebook.class_record()
    if not course and earlier.course not in ("", found.name):
        raise BadInput(
            f"{gradebook.folder} holds grades of the course {earlier.course!r}, and not of "
            f"{found.name!r}. Name the course with --course, or choose another --out."
        )
    listed = read_roster(roster, found.name) if roster else earlier.roster
    for person in listed.people:
        person.is_late(found.due)  # Refuses a time that cannot be read, before any work.
    known = {spelling for person in listed.people for spelling in person.spellings()}
    names = [exercise.name for exercise in found.exercises]
    students = students_in(folder, names, known)
    gradebook.refuse_foreign_files([student.name for student in students])
    say(found.describe())
    say(f"Sandbox: {policy.sandbox.describe()}")

    with gradebook.lock():
        usual = usual_exercises(gradebook, found)
        if not choices and (added := [name for name in names if name not in usual]):
            say(
                f"Not graded, as these grades do not have them. To add one, name it: {some(added)}."
            )
            exercises = found.choose(usual)
        students, sections = enrol(gradebook, students, Participants(listed, names), share)
        for name in sections:
            say(f"{name} was graded as one student before. Its record is now in replaced/.")
        gradebook.refuse_foreign_files([student.name for student in students])
        record = gradebook.class_record()
        record.course, record.roster = found.name, listed if roster else record.roster
        record.exercises = sorted({*usual, *(exercise.name for exercise in exercises)})
        gradebook.save_class(record)
        if not shard:  # This refuses a mistake in the marks by hand, before any grading.
            scores_in(gradebook, found)
    prebuilts = prepare_for(exercises, runtime, policy)

    with progress_bar() as bar:
        task = bar.add_task("Grading", total=len(students))

        def show(grade: Grade) -> None:
            say(f"{grade.student:40} {tally(grade.marks)}")
            bar.advance(task)

        jobs = jobs or (1 if prebuilts[0].runtime == GPU else cores())
        grade_class(students, prebuilts, gradebook, jobs, show, found)

    if shard:
        say_where(gradebook.folder / "feedback", "Feedback")
    else:
        show_results(gradebook, found)
    if gradebook.edited:
        say(
            f"Warning: The feedback that was there for {some(sorted(gradebook.edited))} is now in "
            "replaced/, since it may hold edits. Put comments in the feedback column of marks.csv."
        )
