"""Tells one student's work for two Moodle assignments from the work of two namesakes.

A participant's number belongs to one assignment, so only the name is the same in both.
"""

from collections import Counter, defaultdict
from dataclasses import replace

from synclab.course.gradebook.records import Record
from synclab.course.gradebook.roster import Roster
from synclab.course.submissions.exports import Student, answered
from synclab.course.submissions.file_names import (
    MOODLE,
    SOURCE,
    Sender,
    exercise_in,
    folded,
    split_upload,
)
from synclab.course.submissions.places import name_of
from synclab.errors import BadInput


def numbers_of(student: Student) -> set[str]:
    senders = (split_upload(name_of(place))[0] for place in student.places)
    return {sender.id for sender in senders if sender and sender.system == MOODLE and sender.id}


def numbers_in(record: Record) -> set[str]:
    return {*record.participants, record.sender.id} if record.sender else set()


class Participants:
    def __init__(self, roster: Roster, exercises: list[str]) -> None:
        self.exercises = exercises
        self.listed = Counter(name for person in roster.people for name in person.spellings())
        self.on_worksheet = {person.moodle_id for person in roster.people}

    def name_in(self, sender: Sender | None) -> str:
        """Returns nothing for a name that cannot tell who someone is."""
        if not sender or sender.system != MOODLE or sender.is_anonymous:
            return ""
        return folded(sender.name) if self.listed[folded(sender.name)] < 2 else ""

    def answers(self, student: Student) -> set[str]:
        names = (split_upload(name_of(place))[1] for place in student.places)
        loose = {exercise_in(name, self.exercises) for name in names if SOURCE.search(name)}
        return loose.union(*(answered(place, self.exercises) for place in student.places)) - {""}

    def precedence(self, student: Student) -> tuple[bool, int]:
        """The worksheet's assignment comes first, and then the latest."""
        number = student.sender.id if student.sender else ""
        return number in self.on_worksheet, int(number or 0)

    def joined(self, students: list[Student]) -> list[Student]:
        """Joins those of one export who have the same name, and answer different exercises."""
        alike = defaultdict(list)
        for student in students:
            alike[self.name_in(student.sender)].append(student)
        for name, parts in alike.items():
            answers = list(map(self.answers, parts)) if name and len(parts) > 1 else [set()]
            if all(answers) and sum(map(len, answers)) == len(set().union(*answers)):
                places = [place for part in parts for place in part.places]
                students = [student for student in students if student not in parts]
                students.append(replace(max(parts, key=self.precedence), places=places))
        return students

    def earlier_records(
        self, students: list[Student], records: list[Record]
    ) -> dict[str, list[str]]:
        """Returns, by student, the records that they have under their name."""
        numbers = {number for student in students for number in numbers_of(student)}
        sent = Counter(self.name_in(student.sender) for student in students)
        stored = defaultdict(list)
        for record in records:
            if name := self.name_in(record.sender):
                stored[name].append(record)
        is_new = all(numbers.isdisjoint(numbers_in(r)) for each in stored.values() for r in each)
        found = {}
        for student in students:
            name, own = self.name_in(student.sender), numbers_of(student)
            theirs = [record for record in stored.get(name, []) if own & numbers_in(record)]
            others = [r for r in stored.get(name, []) if numbers.isdisjoint(numbers_in(r))]
            marked = [e for r in others for e, m in r.marks.items() if m.verdict != "missing"]
            if others and sent[name] == 1 and len(set(marked)) == len(marked):
                is_shown = is_new and (self.listed[name] or len(sent.keys() & stored.keys()) > 1)
                if is_shown or self.answers(student).isdisjoint(marked):
                    theirs += others
                elif is_new:
                    raise BadInput(
                        f"{student.name} could be {others[0].student} in another assignment, or a "
                        "namesake. Give the grading worksheet as --roster, or choose another --out."
                    )
            found[student.name] = [record.student for record in theirs]
        return found
