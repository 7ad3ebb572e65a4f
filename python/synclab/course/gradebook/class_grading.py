"""Grades a class. Each mark is stored as soon as it is known, so a run can be resumed."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from synclab.course.definition.course import Course
from synclab.course.gradebook.identical import code_digest
from synclab.course.gradebook.storage import Grade, Gradebook
from synclab.course.judging.grader import Grader
from synclab.course.judging.prebuilt import PrebuiltExercise
from synclab.course.submissions.exports import Student
from synclab.course.submissions.places import Unreadable
from synclab.course.submissions.submission import Submission
from synclab.toolchain.cache import digest
from synclab.toolchain.parallel import in_parallel

UNMATCHED = 50  # Of a student's files, how many are stored.


def sources_of(submission: Submission, exercise: str) -> list[bytes]:
    with suppress(Unreadable):
        if (answer := submission.answer(exercise)) is not None:
            return [answer, *submission.helpers[exercise].values()]
    return []


def grade_class(
    students: list[Student],
    prebuilts: list[PrebuiltExercise],
    gradebook: Gradebook,
    jobs: int,
    on_grade: Callable[[Grade], None],
    course: Course,
) -> list[Grade]:
    """Returns the grades without the answers' output, which only the records hold."""
    for student in students:  # A record that is refused stops the run before it changes any.
        gradebook.record_of(student.name)
    exercises = course.exercises
    names = [exercise.name for exercise in exercises]
    starters = {each.name: each.answer.read_bytes() for each in exercises if each.answer.exists()}
    given = {file.name for each in exercises for file in each.checks}

    def grade_student(student: Student, stop: threading.Event) -> Grade:
        submission = Submission.read(student.places, names, given)
        record = gradebook.record_of(student.name)
        before = record.marks
        for prebuilt in prebuilts:
            grader = Grader(prebuilt, record.seed_for(prebuilt.exercise), stop)
            mark = grader.grade(submission, record.marks.get(prebuilt.exercise))
            sources = sources_of(submission, prebuilt.exercise)
            code = code_digest(sources, starters.get(prebuilt.exercise, b""))
            with gradebook.editing(student.name) as record:
                record.add(mark, digest(*sources), code)
                record.unmatched = submission.unmatched()[:UNMATCHED]
                old = submission.passed_over.get(prebuilt.exercise, [])
                record.passed_over[prebuilt.exercise] = old[:UNMATCHED]
        seeds = {name: record.seed_for(name) for name in record.marks}
        if (
            record.marks != before
            or not gradebook.file_of(student.name, "feedback", ".txt").exists()
        ):
            with gradebook.lock():
                gradebook.write_feedback(Grade(student.name, list(record.marks.values()), seeds))
        marks = [replace(record.marks[prebuilt.exercise], output="") for prebuilt in prebuilts]
        return Grade(student.name, marks, seeds)

    return in_parallel(grade_student, students, jobs, on_grade)
