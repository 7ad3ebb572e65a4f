"""The tables that Canvas and Moodle import.

A wrong import spoils a real gradebook, and an empty cell clears a grade. So whoever's grade is in
any doubt has no row, which leaves it as it is.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timezone

from synclab.course.gradebook.matching import may_be_groups
from synclab.course.gradebook.points import Score
from synclab.course.gradebook.roster import Person, Roster, is_excused, time_in
from synclab.course.gradebook.spreadsheets import number_in
from synclab.course.submissions.file_names import CANVAS, MOODLE, Sender, folded

UNREVIEWED = "No grade to import until you have reviewed them"
UNMARKED = "No 0 is imported while their written answers have no mark"
EXCUSED = "The roster has them as excused, or with no number, and that stays"
ENTERED = "The roster has another mark for them, which stays unless you enter an override"
MAY_BE_ENTERED = "The roster has a mark for them that may be this assignment's, and that stays"
MAY_BE_EXCUSED = "The roster has them as excused from something, which may be this"
ENGLISH = ("Full name", "Grade", "Maximum Grade", "Last modified (grade)")


@dataclass(frozen=True)
class Recipient:
    """Someone whose grade may be imported. A group's score has one for each member."""

    score: Score
    person: Person
    is_listed: bool  # On the roster.

    def id_in(self, system: str) -> str:
        """Returns the export's id, if it is a person's in that system."""
        sender, person = self.score.sender, self.person
        if not sender or sender.system != system or self.score.is_group:
            return ""
        is_overruled = person.folder and (system == MOODLE or person.canvas_id)
        return sender.id if sender.id.isdigit() and not is_overruled else ""


@dataclass(frozen=True)
class ImportTable:
    head: list[str]
    rows: list[list[object]]
    left_out: list[str]  # Those whom the system could not tell.


def why_withheld(score: Score, person: Person, imported: list[float]) -> str:
    """`imported` has the points that earlier tables gave them, which are not marks by hand."""
    if person.grade and number_in(person.grade) is None:
        return EXCUSED
    if not score.is_final:
        return UNREVIEWED
    if score.hand.overrides:
        return ""
    ours = (None, score.points, *imported)
    if number_in(person.grade) not in ours:
        return ENTERED
    if any(number_in(cell) not in ours for cell in person.open_grades.split("\n")):
        return MAY_BE_ENTERED
    if is_excused(person.other_grade):
        return MAY_BE_EXCUSED
    if not score.points and score.is_unmarked:
        return UNMARKED
    return MAY_BE_ENTERED if person.other_grade and not score.points else ""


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
    pairs = [(each.person.number, each.id_in(CANVAS)) for each in recipients]
    agree = not has_ids and {number == sent for number, sent in pairs if number and sent} == {True}
    left_out = []
    for each in recipients:
        score, person = each.score, each.person
        user = each.id_in(CANVAS) or person.canvas_id or (person.number if agree else "")
        is_anonymous = score.sender and score.sender.is_anonymous
        if user or each.is_listed or not (score.doubt or is_anonymous):
            login, section = person.login or person.email, person.section or score.section
            rows.append([person.name, user, person.number, login, section, score.points])
        else:
            left_out.append(score.student)
    return ImportTable(head, rows, left_out)


def moodle_keys(each: Recipient, roster: Roster, of_groups: bool) -> dict[str, str]:
    """The export's number is of this assignment, and a group's is no participant's."""
    person, sender = each.person, each.score.sender
    is_person = each.is_listed or not (roster.people or of_groups)
    is_person |= bool(sender and sender.is_anonymous)
    number = (each.id_in(MOODLE) if is_person else "") or person.moodle_id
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


def moodle_table(recipients: list[Recipient], roster: Roster, senders: list[Sender]) -> ImportTable:
    """An assignment's grading worksheet needs Identifier, and the gradebook's import another key.

    Neither takes a row that lacks its key. So the key is the one that most students have.
    """
    names = [each.name for each in senders if each.system == MOODLE and not each.is_anonymous]
    of_groups = may_be_groups(names)
    keys = [moodle_keys(each, roster, of_groups) for each in recipients]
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
