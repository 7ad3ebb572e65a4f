"""Gives each student of an export their record, so that nobody gets a second row or a new seed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from synclab.course.gradebook.participants import Participants
from synclab.course.gradebook.records import Record
from synclab.course.gradebook.storage import Gradebook
from synclab.course.submissions.exports import Student, stem_of
from synclab.course.submissions.file_names import MOODLE, SOURCE, Sender, folded, split_upload


def sender_in(record: Record) -> Sender:
    """Format 1 has only the name of the student's folder, zip or file."""
    upload = split_upload(record.student, strict=not SOURCE.search(record.student))[0]
    return record.sender or upload or Sender(record.student)


def identity(sender: Sender) -> tuple[str, str]:
    return sender.system, sender.id or sender.name


def same_student(sender: Sender, others: list[Sender], stored: dict[str, Sender]) -> list[str]:
    """Which of the records with that identity are theirs. `others` is the export's with it."""
    if sender.system:  # A name may change, but two names at once are two students.
        return [key for key, old in stored.items() if len(others) == 1 or old.name == sender.name]
    exact = [key for key, old in stored.items() if folded(old.section) == folded(sender.section)]
    unsorted = [key for key, old in stored.items() if not (old.section and sender.section)]
    return exact or (unsorted if len(others) == len(stored) == 1 else [])


def names_for(student: Student, sender: Sender, is_shared: bool) -> Iterator[str]:
    if not (is_shared and sender.section):
        yield student.name
    if sender.section:
        yield f"{student.name} ({sender.section})"
    yield from (f"{student.name} ({number})" for number in count(2))


def merge(gradebook: Gradebook, keys: list[str], sender: Sender, new_name: str) -> str:
    """Into the record with the most marks. Its seed stays, and its name if there is no new one."""

    def rank(record: Record) -> tuple[bool, int, str]:
        marks = sum(mark.verdict != "missing" for mark in record.marks.values())
        return not record.sender, -marks, record.student

    main, *others = sorted(map(gradebook.record_of, keys), key=rank)
    name = new_name or main.student
    if others or main.sender != sender:
        for other in others:
            main.absorb(other)
        if sender.system == MOODLE:
            numbers = (sender_in(record).id for record in (main, *others))
            main.participants = sorted({*main.participants, *numbers} - {""})
        gradebook.save(replace(main, student=name, sender=sender))
        for key in set(keys) - {name}:
            gradebook.retire(key)
    return name


def enrol(
    gradebook: Gradebook, students: list[Student], moodle: Participants, share: slice
) -> tuple[list[Student], list[str]]:
    """Returns those of the share, each under their record's name. Hold the gradebook's lock.

    It also returns the records that were set aside, since each mixed the work of a whole section.
    """
    students = moodle.joined(students)
    records = list(map(Record.without_output, gradebook.records()))
    earlier = moodle.earlier_records(students, records)
    stored: dict[tuple[str, str], dict[str, Sender]] = defaultdict(dict)
    taken, format_1 = set(), set()
    for record in records:
        stored[identity(sender_in(record))][record.student] = sender_in(record)
        taken.add(record.student.casefold())
        if not record.sender:
            format_1.add(record.student)
    senders = [student.sender or Sender(student.name) for student in students]
    alike = defaultdict(list)
    for sender in senders:
        alike[identity(sender)].append(sender)
    sizes = Counter(folder for student in students for folder in student.folders)

    enrolled, own = [], range(len(students))[share]
    for index, (student, sender) in enumerate(zip(students, senders, strict=True)):
        others = alike[identity(sender)]
        # Format 1 had a record for each of a student's uploads, and took a section for a student.
        former = {folder for folder in student.folders if sizes[folder] == 1}
        former.update(map(stem_of, student.places) if sender.system else [])
        keys = {*same_student(sender, others, stored[identity(sender)]), *(former & format_1)}
        keys.update(earlier.get(student.name, []))
        name = ""
        if not keys or (not sender.system and keys <= former & format_1):
            names = names_for(student, sender, len(others) > 1)
            name = next(name for name in names if name.casefold() not in taken)
            taken.add(name.casefold())
        format_1 -= keys
        if index in own:
            name = merge(gradebook, sorted(keys) or [name], sender, name)
            enrolled.append(replace(student, name=name))
    sections = sorted(format_1 & set(sizes))
    for section in sections:
        gradebook.retire(section)
    return enrolled, sections
