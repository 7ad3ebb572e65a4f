"""The tables that Canvas and Moodle import.

A wrong import spoils a real gradebook, and an empty cell clears a grade. So whoever's grade is in
any doubt has no row, which leaves it as it is.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timezone

from synclab.course.gradebook.points import Score
from synclab.course.gradebook.roster import Person, Roster, is_excused, time_in
from synclab.course.gradebook.spreadsheets import number_in
from synclab.course.submissions.file_names import CANVAS, folded

UNREVIEWED = "No grade to import until you have reviewed them"
UNMARKED = "No 0 is imported while their written answers have no mark"
EXCUSED = "The roster has them as excused, or with no number, and that stays"
ENTERED = "The roster has another mark for them, which stays unless you enter an override"
MAY_BE_ENTERED = "The roster has a mark for them that may be this assignment's, and that stays"
MAY_BE_EXCUSED = "The roster has them as excused from something, which may be this"
OTHER_WORKSHEET = (
    "The worksheet is of another assignment than their work, and so they have no grade to import. "
    "Give that assignment's as --roster"
)
ENGLISH = ("Full name", "Grade", "Maximum Grade", "Last modified (grade)")


@dataclass(frozen=True)
class Recipient:
    """Someone whose grade may be imported. A group's score has one for each member."""

    score: Score
    person: Person
    is_listed: bool  # On the roster.

    @property
    def exported_id(self) -> str:
        """The id in Canvas's export, if it is theirs. That of a group's work is one member's."""
        sender, person = self.score.sender, self.person
        if not sender or sender.system != CANVAS or self.score.is_group:
            return ""
        return sender.id if sender.id.isdigit() and not (person.folder and person.canvas_id) else ""


@dataclass(frozen=True)
class ImportTable:
    head: list[str]
    rows: list[list[object]]
    left_out: list[str]  # Those whom the system could not tell.


def why_withheld(score: Score, person: Person, imported: list[float]) -> str:
    """`imported` has the points that earlier tables gave them, which are not marks by hand."""
    if person.grade and number_in(person.grade) is None:
        return EXCUSED
    possible = person.possible_grades.splitlines()
    if any(map(is_excused, possible)):
        return MAY_BE_EXCUSED
    if not score.is_final:
        return UNREVIEWED
    if score.hand.overrides:
        return ""
    if score.is_of_another_assignment:
        return OTHER_WORKSHEET
    ours = (score.points, *imported)
    if person.grade and number_in(person.grade) not in ours:
        return ENTERED
    if any(number_in(cell) not in ours for cell in possible):
        return MAY_BE_ENTERED
    return UNMARKED if not score.points and score.is_unmarked else ""


def choose_recipients(
    scores: list[Score], imported: dict[str, list[float]]
) -> tuple[list[Recipient], dict[str, list[str]]]:
    """Returns those who get a grade, and the others by the reason."""
    recipients, withheld = [], defaultdict(list)
    for score in scores:
        for person in score.people or [Person(score.name)]:
            names = [person.name, *([score.sender.name] if score.sender else [])]
            earlier = [points for name in names for points in imported.get(name, [])]
            if why := why_withheld(score, person, earlier):
                withheld[why].append(person.name if score.is_group else score.student)
            else:
                recipients.append(Recipient(score, person, bool(score.people)))
    return recipients, withheld


def canvas_table(recipients: list[Recipient], roster: Roster, example: Score) -> ImportTable:
    """Canvas looks for the ID, then for each SIS id, and then for the name."""
    has_ids = any(person.canvas_id for person in roster.people)
    column = roster.column if has_ids and roster.column.endswith(")") else example.course.name
    head = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column]
    rows: list[list[object]] = [["Points Possible", "", "", "", "", example.possible]]
    # A plain roster's ids are Canvas's if they agree with all of the export's.
    pairs = [(each.person.number, each.exported_id) for each in recipients]
    agree = not has_ids and {number == sent for number, sent in pairs if number and sent} == {True}
    left_out = []
    for each in recipients:
        score, person = each.score, each.person
        user = each.exported_id or person.canvas_id or (person.number if agree else "")
        is_anonymous = score.sender and score.sender.is_anonymous
        if user or each.is_listed or not (score.doubt or is_anonymous):
            login, section = person.login or person.email, person.section or score.section
            rows.append([person.name, user, person.number, login, section, score.points])
        else:
            left_out.append(score.student)
    return ImportTable(head, rows, left_out)


def moodle_keys(person: Person, roster: Roster) -> dict[str, str]:
    """Only a worksheet gives a participant's number. The one in an export may be a group's."""
    number = person.moodle_id
    return {
        roster.titles.get("identifier", "Identifier"): number and roster.participant + number,
        "Email address": person.email,
        "Username": person.login,
        "ID number": person.number,
    }


def last_graded(person: Person, roster: Roster) -> str:
    """Moodle skips a grade that changed after this time, and reads only English and ISO dates."""
    if time_in(person.graded) and "/" not in person.graded:
        return person.graded
    now = datetime.now(timezone.utc).isoformat(" ", "seconds")
    return roster.saved if person.moodle_id and roster.saved else now


def moodle_table(recipients: list[Recipient], roster: Roster) -> ImportTable:
    """An assignment's grading worksheet needs Identifier, and the gradebook's import another key.

    Neither takes a row that lacks its key. So the key is the one that most students have.
    """
    keys = [moodle_keys(each.person, roster) for each in recipients]
    columns = list(keys[0]) if keys else []
    if not roster.titles:
        columns.sort(key=lambda column: -sum(bool(key[column]) for key in keys))
    known, left_out = [], []
    for each, key in zip(recipients, keys, strict=True):
        if key[columns[0]]:
            known.append((each, key))
        else:
            left_out.append(each.score.student)
    columns = [column for column in columns if all(key[column] for _, key in known)]
    head = [*columns, *(roster.titles.get(folded(title), title) for title in ENGLISH)]
    rows: list[list[object]] = [
        [
            *map(key.get, columns),
            *(each.person.name, each.score.points, each.score.possible),
            last_graded(each.person, roster),
        ]
        for each, key in known
    ]
    return ImportTable(head, rows, left_out)
