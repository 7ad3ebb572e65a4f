"""Writes all that follows from the records: the tables, the feedback and the class's page."""

from dataclasses import replace
from pathlib import Path

from synclab.course.definition.course import Course
from synclab.course.gradebook.class_page import write_class_page
from synclab.course.gradebook.hand_marks import HAND_MARKS, head_for, written_limits
from synclab.course.gradebook.import_tables import canvas_table, choose_recipients, moodle_table
from synclab.course.gradebook.points import Score, scores_in, some
from synclab.course.gradebook.roster import Roster
from synclab.course.gradebook.spreadsheets import number_in
from synclab.course.gradebook.storage import Gradebook
from synclab.course.submissions.file_names import MOODLE


def write_feedback(gradebook: Gradebook, score: Score) -> None:
    stored = gradebook.marks_of(score.student)  # With their output.
    marks = [stored.get(mark.exercise, mark) for mark in score.marks]
    gradebook.write_feedback(replace(score.grade(), marks=marks))


def roster_warnings(roster: Roster, scores: list[Score]) -> list[str]:
    warnings, course, possible = [], scores[0].course, scores[0].possible
    if number_in(roster.maximum) not in (None, possible):
        warnings.append(
            f"The roster's assignment is out of {roster.maximum}, and these grades are out of "
            f"{possible}. Make them agree before you import."
        )
    if not roster.column and any(person.possible_grades for person in roster.people):
        warnings.append(
            f"The marks that the roster holds for {course.name!r} are not known. Give "
            "--roster again, with the assignment's title as the course's name, or with a column "
            "Grade, which is empty if the assignment has no marks yet."
        )
    return warnings


def write_imports(gradebook: Gradebook, scores: list[Score]) -> tuple[dict[str, Path], list[str]]:
    """Returns the files by what they are for, and warnings."""
    record = gradebook.class_record()
    recipients, withheld = choose_recipients(scores, record.imported)
    warnings = [f"{why}: {some(names)}." for why, names in withheld.items()]
    warnings += roster_warnings(record.roster, scores)
    for each in recipients:
        earlier = record.imported.get(each.person.name, [])
        record.imported[each.person.name] = sorted({*earlier, each.score.points})
    gradebook.save_class(record)

    tables = {
        "Canvas": canvas_table(recipients, record.roster, scores[0]),
        "Moodle": moodle_table(recipients, record.roster),
    }
    files = {}
    for system, table in tables.items():
        name = f"{system.lower()}.csv"
        if table.rows:
            files[f"For {system}"] = gradebook.write_rows(name, table.head, table.rows, "utf-8")
            if table.left_out:
                warnings.append(f"{name} lacks those with no id for it: {some(table.left_out)}.")
        else:
            gradebook.set_aside(gradebook.folder / name)
    is_from_moodle = any(score.sender and score.sender.system == MOODLE for score in scores)
    if is_from_moodle and tables["Moodle"].left_out:
        warnings.append(
            f"No grade to import into Moodle for {some(tables['Moodle'].left_out)}: the number in "
            "an export's name may be a group's. On the assignment's page of submissions, choose "
            '"Download grading worksheet", and grade again with --roster FILE. '
            "For groups, its Group column names members."
        )
    return files, warnings


def write_outputs(
    gradebook: Gradebook, course: Course
) -> tuple[list[Score], list[str], dict[str, Path]]:
    """Returns the scores, warnings, and the files by what they are for. Hold the lock."""
    scores, warnings = scores_in(gradebook, course)
    folder = gradebook.folder
    files = {"Feedback": folder / "feedback", "For your own marks": folder / HAND_MARKS}
    submitted = [score for score in scores if score.sender]
    gradebook.refuse_foreign_files([score.student for score in submitted])
    for name in ("grades.csv", "canvas.csv", "moodle.csv"):
        if not gradebook.is_as_written(name):
            warnings.append(
                f"The {name} that was there is now in replaced/, since it may hold edits. "
                f"Only those in {HAND_MARKS} count."
            )
    if waiting := [score.student for score in scores if score.is_unmarked]:
        warnings.append(f"Written answers with no mark in {HAND_MARKS} count 0: {some(waiting)}.")
    if over := [score.student for score in scores if score.points > score.possible]:
        warnings.append(f"With {HAND_MARKS}, these have more than the full points: {some(over)}.")

    for score in submitted:
        write_feedback(gradebook, score)
    if gradebook.is_as_written(HAND_MARKS):  # Once it is edited, it is the instructor's.
        exercises, limits = [mark.exercise for mark in scores[0].counted], written_limits(course)
        head = head_for(exercises, [name for name in exercises if limits[name]])
        rows = [[score.student, score.name, *[""] * (len(head) - 2)] for score in scores]
        gradebook.write_rows(HAND_MARKS, head, rows, "utf-8-sig")
    imports, about_imports = write_imports(gradebook, scores)
    files |= imports
    warnings += about_imports
    files["The class on a page"] = write_class_page(scores, warnings, folder)
    files["Grades"] = gradebook.write_table([score.grade() for score in scores])
    return scores, warnings, files
