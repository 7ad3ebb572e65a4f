"""The class on one page: which checks it failed most, and what needs the instructor."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from synclab.course.definition.marks import Mark
from synclab.course.gradebook.points import Score, rounded
from synclab.templating import write_index


@dataclass(frozen=True)
class Failure:
    exercise: str
    check: str
    students: list[str]
    judged: int
    seen: str  # The commonest message.
    lesson: str


def failed_checks(mark: Mark) -> dict[str, str]:
    """With what each saw. A mark that has parts gives a line `part: ...` for each that failed."""
    if mark.verdict != "fail":
        return {}
    lines = dict(line.partition(": ")[::2] for line in mark.seen.splitlines())
    parts = {part: lines.get(part, "") for part, passed in mark.parts.items() if not passed}
    return parts or {mark.check: mark.seen.partition("\n")[0]}


def failures_in(scores: list[Score]) -> list[Failure]:
    """The commonest first."""
    judged = Counter(mark.exercise for score in scores for mark in score.marks if mark.judged)
    failed = defaultdict(list)
    for score in scores:
        for mark in score.marks:
            for check, seen in failed_checks(mark).items():
                lesson = mark.lessons.get(check, mark.lesson)
                failed[mark.exercise, check].append((score.student, seen, lesson))
    failures = []
    for (exercise, check), cases in sorted(failed.items()):
        students, messages, lessons = zip(*cases, strict=True)
        seen = Counter(messages).most_common(1)[0][0]
        failures.append(Failure(exercise, check, [*students], judged[exercise], seen, max(lessons)))
    return sorted(failures, key=lambda failure: -len(failure.students))


def exercise_row(scores: list[Score], index: int) -> dict[str, object]:
    name = scores[0].counted[index].exercise
    marks = [score.counted[index] for score in scores]
    verdicts = Counter("not judged" if mark.for_review else mark.verdict for mark in marks)
    points = mean(score.points_for(mark) for score, mark in zip(scores, marks, strict=True))
    possible = scores[0].possible_for(name)
    return {"name": name, "verdicts": verdicts, "mean": rounded(points), "possible": possible}


def changes_in(scores: list[Score]) -> list[tuple[str, Mark, Mark]]:
    """Each student's marks that replaced another result, and the last that they replaced."""
    return [
        (score.student, old, score.record.marks[exercise])
        for score in scores
        for exercise, old in {mark.exercise: mark for mark in score.record.earlier}.items()
    ]


def write_class_page(scores: list[Score], warnings: list[str], out: Path) -> Path:
    twins = {(name, names[0]): names for score in scores for name, names in score.twins.items()}
    values = {
        "course": scores[0].course,
        "warnings": warnings,
        "scores": scores,
        "median": rounded(median(score.points for score in scores)),
        "failures": failures_in(scores),
        "exercises": [exercise_row(scores, index) for index in range(len(scores[0].counted))],
        "review": [score for score in scores if score.notes()],
        "twins": [(name, names) for (name, _), names in sorted(twins.items())],
        "changes": changes_in(scores),
    }
    return write_index("class.html", out, {}, values)
