"""Each student's points, from their record, the roster and the marks entered by hand."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from synclab.course.definition.course import Course
from synclab.course.definition.marks import Mark
from synclab.course.gradebook.enrolment import sender_in
from synclab.course.gradebook.hand_marks import HAND_MARKS, HandMarks, read_hand_marks
from synclab.course.gradebook.matching import GROUP_WORD, is_name_of, match_senders, resembles
from synclab.course.gradebook.records import Record
from synclab.course.gradebook.roster import Person, Roster
from synclab.course.gradebook.storage import Grade, Gradebook
from synclab.course.submissions.file_names import CANVAS, MOODLE, Sender, folded

Twins = dict[str, list[str]]  # By exercise, all who handed in the same code as a student.
NAME_THE_MEMBERS = "If it is a group's work, name its members in the roster's Group column."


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
    people: list[Person] = field(default_factory=list)  # On the roster: one, or a group's members.
    doubt: str = ""  # About who it is, or whether they really handed in nothing.
    is_group: bool = False
    may_be_a_group: bool = False  # In Canvas, whose export then has only one member's id.
    is_ambiguous: bool = False  # It could be the work of several on the roster.
    is_of_another_assignment: bool = False  # Than the roster, which is Moodle's worksheet.
    hand: HandMarks = field(default_factory=HandMarks)
    twins: Twins = field(default_factory=dict)

    @property
    def student(self) -> str:
        return self.record.student

    @property
    def person(self) -> Person | None:
        return self.people[0] if self.people and not self.is_group else None

    @property
    def name(self) -> str:
        members = "; ".join(person.name for person in self.people)
        return members or self.known_as.name or self.student

    @property
    def known_as(self) -> Person | Sender:
        return self.person or self.sender or Sender("")

    @property
    def section(self) -> str:
        return self.known_as.section or (self.sender.section if self.sender else "")

    @property
    def late(self) -> bool:
        listed = bool(self.people) and all(each.is_late(self.course.due) for each in self.people)
        return bool(self.sender and (self.sender.late or listed))

    @property
    def counted(self) -> list[Mark]:
        """Marks of exercises that the course no longer has are shown, and earn nothing."""
        return [mark for mark in self.marks if mark.exercise in self.course.terms]

    @property
    def waiting(self) -> list[Mark]:
        return [m for m in self.counted if m.for_review and m.exercise not in self.hand.overrides]

    @property
    def has_no_answer(self) -> bool:
        return bool(self.sender) and all(mark.verdict == "missing" for mark in self.counted)

    @property
    def is_final(self) -> bool:
        """Whether nothing that waits for a review could add points. An override settles a doubt."""
        lost = [mark.exercise for mark in self.counted if not mark.passed]
        unread = any(self.record.unmatched or self.record.passed_over.get(name) for name in lost)
        unknown = self.may_be_a_group or (self.doubt and not self.sender)
        in_doubt = unread or self.has_no_answer or unknown
        return not (self.waiting or self.is_ambiguous or (in_doubt and not self.hand.overrides))

    @property
    def is_unmarked(self) -> bool:
        """Whether they answered an exercise whose written answers have no mark yet."""
        answered = (mark.exercise for mark in self.counted if mark.verdict != "missing")
        return any(self.course.written_points(e) and e not in self.hand.written for e in answered)

    def old_copies(self) -> list[str]:
        return [
            f"{exercise}: Another file was graded, and not the old copy: {some(old)}."
            for exercise, old in sorted(self.record.passed_over.items())
            if old
        ]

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
        elif self.has_no_answer and not self.hand.overrides:
            notes.append("Nothing that they handed in answers an exercise that was graded.")
        return notes + self.old_copies() + [self.doubt] * bool(self.doubt)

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
        remarks = {
            "": "\n".join(filter(None, [" ".join(whole), *self.old_copies(), self.hand.feedback]))
        }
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


def note_matches(scores: list[Score], roster: Roster) -> dict[Person, str]:
    """Notes who each is. Returns whose work each person's could be, or "" if theirs is known."""
    matches = match_senders(roster, {s.student: s.sender for s in scores if s.sender})
    suspects: dict[Person, str] = {}
    owners: dict[Person, str] = {}
    for score in scores:
        match, sender = matches[score.student], score.sender
        assert sender
        if not match.is_sure:
            listed = some([person.long_name for person in match.people])
            score.is_ambiguous = bool(listed)
            score.doubt = (
                f"On the roster, this could be {listed}." if listed else "Not on the roster."
            )
            suspects |= dict.fromkeys(match.people, score.student)
            continue
        score.people, score.is_group = match.people, match.is_group
        owners |= dict.fromkeys(match.people, "")
        if not (person := score.person) or folded(person.folder) == folded(score.student):
            continue
        if sender.system == CANVAS and not is_name_of(sender.name, person):
            # A group may be named after this member. The doubt keeps the others from a 0.
            score.may_be_a_group = not resembles(sender.name, person)
            score.doubt = f"On the roster, this id is {person.name}'s. {NAME_THE_MEMBERS}"
        if sender.system == MOODLE and sender.id and person.moodle_id not in ("", sender.id):
            score.is_of_another_assignment = True
            score.people = [replace(person, late=False, submitted="")]
    return suspects | owners


def join_roster(scores: list[Score], roster: Roster) -> list[tuple[str, Person, str]]:
    """Returns those with no submission: a name for the row, and any doubt that they made none."""
    suspects = note_matches(scores, roster)
    present = {person for person, student in suspects.items() if not student}
    strangers = [score.student for score in scores if score.doubt and not score.is_ambiguous]
    sections = {folded(person.section) for person in present}
    names = [score.student for score in scores] + [person.name for person in roster.people]

    def doubt_about(person: Person) -> str:
        if person in suspects or strangers:
            return f"The work of {suspects.get(person) or some(strangers)} could be theirs."
        if person.moodle_id and any(score.is_of_another_assignment for score in scores):
            return "The worksheet is of another assignment than the work that was graded."
        if person.handed_in:
            return "The roster says that they handed something in, and the export lacks it."
        if person.section and folded(person.section) not in sections:
            return f"The export has nothing from {person.section}."
        return ""

    return [
        (p.name if names.count(p.name) == 1 else p.long_name, p, doubt_about(p))
        for p in roster.people
        if p not in present
    ]


def scores_in(gradebook: Gradebook, course: Course) -> tuple[list[Score], list[str]]:
    """A score for everyone who has a record or is on the roster, and warnings."""
    records = list(map(Record.without_output, gradebook.records()))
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
    roster = gradebook.class_record().roster
    for name, person, doubt in join_roster(scores, roster) if roster.people else ():
        marks = marks_of(Record(name, 0), "missing", "Nothing was handed in.")
        scores.append(Score(course, Record(name, 0), marks, None, [person], doubt))
    for score in scores:
        sender = None if score.people else score.sender
        if sender and sender.system == CANVAS and GROUP_WORD.match(folded(sender.name)):
            score.may_be_a_group = True
            score.doubt = f"{score.doubt} {NAME_THE_MEMBERS}".strip()

    names = {score.student: {score.name} for score in scores}
    for score in scores:
        if score.person:
            names[score.student] |= {score.person.long_name, *score.person.spellings()}
    entered, warnings = read_hand_marks(gradebook.folder / HAND_MARKS, course, names)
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
