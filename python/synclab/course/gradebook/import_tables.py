"""The tables that Canvas and Moodle import. Points that are not final are left empty."""

from dataclasses import dataclass

from synclab.course.gradebook.roster import Person
from synclab.course.gradebook.scores import Score
from synclab.course.submissions.file_names import CANVAS, MOODLE


@dataclass(frozen=True)
class ImportTable:
    head: list[str]
    rows: list[list[object]]
    left_out: list[str]  # Students whom the system could not tell.


def ids_in(system: str, scores: list[Score]) -> list[str]:
    """Never another system's, or the institution's: that would be someone else."""
    people = [score.person or Person("") for score in scores]
    sent = [s.sender.id if s.sender and s.sender.system == system else "" for s in scores]
    # A plain roster's ids are the system's if they agree with all of the export's.
    agree = {p.number == id_ for p, id_ in zip(people, sent, strict=True) if p.number and id_}
    listed = [person.canvas_id if system == CANVAS else person.moodle_id for person in people]
    if agree == {True} and not any(listed):
        listed = [person.number for person in people]
    return [own if own.isdigit() else other for own, other in zip(sent, listed, strict=True)]


def grade_of(score: Score) -> object:
    return score.points if score.is_final else ""


def canvas_table(scores: list[Score]) -> ImportTable:
    """Canvas looks for the ID, then for each SIS id, and then for the name."""
    head = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", scores[0].course.name]
    rows: list[list[object]] = [["Points Possible", "", "", "", "", scores[0].possible]]
    left_out = []
    for score, user in zip(scores, ids_in(CANVAS, scores), strict=True):
        person = score.person or Person("")
        if user or score.person or not score.doubt:
            login = person.login or person.email
            rows.append([score.name, user, person.number, login, score.section, grade_of(score)])
        else:
            left_out.append(score.student)
    return ImportTable(head, rows, left_out)


def moodle_keys(score: Score, participant: str) -> dict[str, str]:
    person = score.person or Person("")
    return {
        "Identifier": participant and f"Participant {participant}",
        "Email address": person.email,
        "Username": person.login,
        "ID number": person.number,
    }


def moodle_table(scores: list[Score]) -> ImportTable:
    """An assignment's grading worksheet needs Identifier, and the gradebook's import another key.

    Neither takes a row that lacks its key. So the key is the one that most students have.
    """
    keys = list(map(moodle_keys, scores, ids_in(MOODLE, scores)))
    best = max(keys[0], key=lambda column: sum(bool(key[column]) for key in keys))
    known = [(score, key) for score, key in zip(scores, keys, strict=True) if key[best]]
    columns = [column for column in keys[0] if all(key[column] for _, key in known)]
    rows: list[list[object]] = []
    for score, key in known:
        graded = score.person.graded if score.person else ""
        rows.append([*map(key.get, columns), score.name, grade_of(score), score.possible, graded])
    left_out = [score.student for score, key in zip(scores, keys, strict=True) if not key[best]]
    head = [*columns, "Full name", "Grade", "Maximum Grade", "Last modified (grade)"]
    return ImportTable(head, rows, left_out)
