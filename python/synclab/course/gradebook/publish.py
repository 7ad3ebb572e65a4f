"""Writes all that follows from the records: the tables, the feedback and the class's page."""

from dataclasses import replace
from pathlib import Path

from synclab.course.definition.course import Course
from synclab.course.gradebook.book import Gradebook
from synclab.course.gradebook.class_page import write_class_page
from synclab.course.gradebook.hand_marks import HAND_MARKS, head_for, written_limits
from synclab.course.gradebook.import_tables import canvas_table, moodle_table
from synclab.course.gradebook.scores import Score, scores_in, some


def write_feedback(book: Gradebook, score: Score) -> None:
    stored = book.marks_of(score.student)  # With their output.
    marks = [stored.get(mark.exercise, mark) for mark in score.marks]
    book.write_feedback(replace(score.grade(), marks=marks))


def unmarked(scores: list[Score]) -> list[str]:
    """Those who answered an exercise, and whose written answers to it have no mark yet."""
    return [
        score.student
        for score in scores
        if any(
            score.course.written_points(mark.exercise) and mark.exercise not in score.hand.written
            for mark in score.counted
            if mark.verdict != "missing"
        )
    ]


def publish(book: Gradebook, course: Course) -> tuple[list[Score], list[str], dict[str, Path]]:
    """The scores, warnings, and the files by what they are for. Hold the book's lock."""
    scores, warnings = scores_in(book, course)
    files = {"Feedback": book.folder / "feedback", "For your own marks": book.folder / HAND_MARKS}
    submitted = [score for score in scores if score.sender]
    book.refuse_foreign_files([score.student for score in submitted])
    for name in ("grades.csv", "canvas.csv", "moodle.csv"):
        if not book.is_as_written(name):
            warnings.append(
                f"The {name} that was there is now in replaced/, since it may hold edits. "
                f"Only those in {HAND_MARKS} count."
            )
    if waiting := [score.student for score in scores if not score.is_final]:
        warnings.append(f"No grade to import until you have reviewed them: {some(waiting)}.")
    if waiting := unmarked(scores):
        warnings.append(f"Written answers with no mark in {HAND_MARKS} count 0: {some(waiting)}.")
    if over := [score.student for score in scores if score.points > score.possible]:
        warnings.append(f"With {HAND_MARKS}, these have more than the full points: {some(over)}.")

    for score in submitted:
        write_feedback(book, score)
    if book.is_as_written(HAND_MARKS):  # Once it is edited, it is the instructor's.
        exercises, limits = [mark.exercise for mark in scores[0].counted], written_limits(course)
        head = head_for(exercises, [name for name in exercises if limits[name]])
        rows = [[score.student, score.name, *[""] * (len(head) - 2)] for score in scores]
        book.write_rows(HAND_MARKS, head, rows, "utf-8-sig")
    for system, table in (("Canvas", canvas_table(scores)), ("Moodle", moodle_table(scores))):
        name = f"{system.lower()}.csv"
        if table.rows:
            files[f"For {system}"] = book.write_rows(name, table.head, table.rows, "utf-8")
            if table.left_out:
                warnings.append(f"{name} lacks those with no id for it: {some(table.left_out)}.")
        else:
            book.set_aside(book.folder / name)
    files["The class on a page"] = write_class_page(scores, warnings, book.folder)
    files["Grades"] = book.write_table([score.grade() for score in scores])
    return scores, warnings, files
