"""Each student's points, from their record, the roster and the marks entered by hand."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from synclab.course.definition.course import Course
from synclab.course.gradebook.book import Grade, Gradebook
from synclab.course.gradebook.enrolment import sender_in
from synclab.course.gradebook.hand_marks import HAND_MARKS, HandMarks, read_hand_marks
from synclab.course.gradebook.records import Record
from synclab.course.gradebook.roster import Person, Roster
from synclab.course.judging.marks import Mark
from synclab.course.submissions.file_names import Sender

Twins = dict[str, list[str]]  # By exercise, all who handed in the same code as a student.


def rounded(points: float) -> float:
    """As course systems show it, and a whole number with no .0."""
    return round(points) if round(points, 2) == round(points) else round(points, 2)


def some(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ("; " if any("," in name for name in names) else ", ").join(names[:most]) + rest


@dataclass
class Score:
    course: Course
    record: Record
    marks: list[Mark]  # One for each exercise of the table.
    sender: Sender | None  # None for someone who handed in nothing.
    person: Person | None = None
    doubt: str = ""  # About who it is.
    hand: HandMarks = field(default_factory=HandMarks)
    twins: Twins = field(default_factory=dict)

    @property
    def student(self) -> str:
        return self.record.student

    @property
    def name(self) -> str:
        return self.known_as.name or self.student

    @property
    def known_as(self) -> Person | Sender:
        return self.person or self.sender or Sender("")

    @property
    def section(self) -> str:
        return self.known_as.section or (self.sender.section if self.sender else "")

    @property
    def late(self) -> bool:
        flagged = self.sender and self.sender.late
        return bool(
            flagged or (self.sender and self.person and self.person.is_late(self.course.due))
        )

    @property
    def counted(self) -> list[Mark]:
        """Marks of exercises that the course no longer has are shown, and earn nothing."""
        return [mark for mark in self.marks if mark.exercise in self.course.terms]

    @property
    def waiting(self) -> list[Mark]:
        return [m for m in self.counted if m.for_review and m.exercise not in self.hand.overrides]

    @property
    def is_final(self) -> bool:
        """If not, the points may be too few, and no course system is given them."""
        return not self.waiting and bool(self.sender or not self.doubt)

    def automatic(self, mark: Mark) -> float:
        return self.hand.overrides.get(mark.exercise, self.course.earned(mark))

    def points_for(self, mark: Mark) -> float:
        return rounded(self.automatic(mark) + self.hand.written.get(mark.exercise, 0))

    def possible_for(self, exercise: str) -> float:
        return rounded(self.course.points(exercise) + self.course.written_points(exercise))

    @property
    def points(self) -> float:
        return rounded(max(0, sum(map(self.points_for, self.counted)) + self.hand.adjustment))

    @property
    def possible(self) -> float:
        return rounded(sum(self.possible_for(mark.exercise) for mark in self.counted))

    def notes(self) -> list[str]:
        notes = [f"{mark.exercise}: {mark.seen}" for mark in self.waiting]
        for exercise, why in sorted(self.record.kept.items()):
            if exercise not in self.hand.overrides:
                notes.append(f"{exercise}: The earlier mark stands, because {why}")
        if self.record.unmatched:
            notes.append(
                f"Not graded, since they match no exercise: {some(self.record.unmatched)}."
            )
        return notes + [self.doubt] * bool(self.doubt)

    def columns(self) -> dict[str, object]:
        written = sum(self.hand.written.get(mark.exercise, 0) for mark in self.counted)
        twins = (
            f"{exercise}: {some([name for name in names if name != self.student])}."
            for exercise, names in self.twins.items()
        )
        return {
            "points": self.points,
            "points_possible": self.possible,
            **{f"{mark.exercise}_points": self.points_for(mark) for mark in self.counted},
            "written": rounded(written),
            "adjustment": rounded(self.hand.adjustment),
            "overridden": " ".join(self.hand.overrides),
            "late": "yes" * self.late,
            "identical_to": " ".join(twins),
            "name": self.name,
            "id": self.known_as.id or (self.sender.id if self.sender else ""),
            "section": self.section,
        }

    def remarks(self) -> dict[str, str]:
        """For the feedback file."""
        whole = [f"Points: {self.points} of {self.possible}{'' if self.is_final else ', so far'}."]
        whole += [f"That includes {self.hand.adjustment:+g} by hand."] * bool(self.hand.adjustment)
        whole += ["Handed in late."] * self.late
        if self.record.unmatched:
            whole.append(f"These files match no exercise: {some(self.record.unmatched)}.")
        remarks = {"": "\n".join(filter(None, [" ".join(whole), self.hand.feedback]))}
        for mark in self.counted:
            name = mark.exercise
            text = f"Points: {rounded(self.automatic(mark))} of {self.course.points(name):g}"
            text += ", set by hand." if name in self.hand.overrides else "."
            if name in self.hand.written:
                text += f" Written answers: {self.hand.written[name]:g}."
            remarks[name] = text
        return remarks

    def grade(self) -> Grade:
        seeds = {mark.exercise: self.record.seed_for(mark.exercise) for mark in self.marks}
        return Grade(self.student, self.marks, seeds, self.remarks(), self.notes(), self.columns())


def without_output(record: Record) -> Record:
    marks = {name: replace(mark, output="") for name, mark in record.marks.items()}
    return replace(record, marks=marks, earlier=[replace(m, output="") for m in record.earlier])


def long_name(person: Person) -> str:
    return f"{person.name} ({person.id or person.email or person.login or person.section})"


def join_roster(scores: list[Score], people: list[Person]) -> list[tuple[str, Person, str]]:
    """Notes who each is. Returns those with no submission: a name for the row, and any doubt."""
    sure, unsure = Roster(people).match({s.student: s.sender for s in scores if s.sender})
    suspects = {person: student for student, found in unsure.items() for person in found}
    for score in scores:
        score.person = sure.get(score.student)
        if found := unsure.get(score.student):
            score.doubt = f"On the roster, this could be {some(list(map(long_name, found)))}."
        elif people and not score.person:
            score.doubt = "Not on the roster."
    present = set(sure.values())
    names = [score.student for score in scores] + [person.name for person in people]
    return [
        (
            person.name if names.count(person.name) == 1 else long_name(person),
            person,
            f"The work of {suspects[person]} could be theirs." if person in suspects else "",
        )
        for person in people
        if person not in present
    ]


def scores_in(book: Gradebook, course: Course) -> tuple[list[Score], list[str]]:
    """A score for everyone who has a record or is on the roster, and warnings."""
    records = list(map(without_output, book.records()))
    runtimes = {name: mark.runtime for record in records for name, mark in record.marks.items()}
    order = [exercise.name for exercise in course.exercises]
    strangers = sorted(set(runtimes) - set(order))
    exercises = [name for name in order if name in runtimes] + strangers

    def marks_of(record: Record, verdict: str, seen: str) -> list[Mark]:
        return [
            record.marks.get(name) or Mark(name, runtimes[name], verdict, "file", seen)
            for name in exercises
        ]

    scores = [
        Score(
            course, record, marks_of(record, "inconclusive", "Not graded yet."), sender_in(record)
        )
        for record in records
    ]
    for name, person, doubt in join_roster(scores, book.class_record().roster):
        marks = marks_of(Record(name, 0), "missing", "Nothing was handed in.")
        scores.append(Score(course, Record(name, 0), marks, None, person, doubt))

    names = {score.student: {score.name} for score in scores}
    for score in scores:
        if score.person:
            names[score.student] |= {long_name(score.person), *score.person.spellings()}
    entered, warnings = read_hand_marks(book.folder / HAND_MARKS, course, names)
    alike = defaultdict(list)
    for score in scores:
        for exercise, code in score.record.code.items():
            alike[exercise, code].append(score.student)
    for score in scores:
        score.hand = entered.get(score.student, HandMarks())
        codes = sorted(score.record.code.items())
        score.twins = {e: alike[e, code] for e, code in codes if code and len(alike[e, code]) > 1}
    if strangers:
        warnings.append(f"These are not in the course, and earn no points: {some(strangers)}.")
    return sorted(scores, key=lambda score: score.student), warnings
