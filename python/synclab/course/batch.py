"""Grades a class. Each mark is stored as soon as it is known, so a run can be resumed."""

import threading
from collections.abc import Callable

from synclab.course.gradebook import Grade, Gradebook
from synclab.course.judge import Marker, seed_of
from synclab.course.kit import Kit
from synclab.course.parallel import in_parallel
from synclab.course.submissions import Student, Submission


def grade_class(
    students: list[Student],
    kits: list[Kit],
    book: Gradebook,
    jobs: int,
    on_grade: Callable[[Grade], None],
) -> list[Grade]:
    # All are read first, so that a record that is refused stops the run before it changes any.
    stored = {student.name: book.marks_of(student.name) for student in students}

    def grade_student(student: Student, stop: threading.Event) -> Grade:
        marks = stored[student.name]
        submission = Submission.read(student.places, [kit.exercise for kit in kits])
        for kit in kits:
            earlier = marks.get(kit.exercise)
            mark = Marker(kit, seed_of(student.name), stop).grade(submission, earlier)
            if mark != earlier:
                marks[kit.exercise] = mark
                book.store(student.name, marks)
        grade = Grade(student.name, [marks[kit.exercise] for kit in kits])
        book.write_feedback(grade)
        return grade

    return in_parallel(grade_student, students, jobs, on_grade)
