"""What one answer earned, and how that is put to a person."""

from dataclasses import dataclass, field
from textwrap import indent

# These earn no point, and yet are not known to be wrong.
FOR_REVIEW = {
    "inconclusive": "The answer was not judged. The cause may be the machine, so try again.",
    "unsupported": "The answer was not judged. It needs a run on a GPU, or a person's review.",
    "unreadable": "The answer was not judged. Submit it again, or ask for a person's review.",
    "flagged": "The answer was not run. Do without that, or ask for a person's review.",
}
VERDICTS = ("pass", "fail", "missing", *FOR_REVIEW)


@dataclass(frozen=True)
class Mark:
    exercise: str
    runtime: str
    verdict: str
    check: str  # What decided: one of the exercise's checks, a limit, `compile` or `crash`.
    seen: str
    lesson: str = ""
    output: str = ""
    fingerprint: str = ""  # Of all that the mark depends on.
    parts: dict[str, bool] = field(default_factory=dict)  # Whether each CHECK block passed.
    lessons: dict[str, str] = field(default_factory=dict)  # Of each block that failed.

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def judged(self) -> bool:
        return self.verdict in ("pass", "fail")

    @property
    def for_review(self) -> bool:
        return self.verdict in FOR_REVIEW

    def explain(self) -> str:
        lines = [self.seen, FOR_REVIEW.get(self.verdict, "")]
        if len(lessons := sorted(set(self.lessons.values()))) > 1:
            for lesson in lessons:
                parts = ", ".join(part for part, own in self.lessons.items() if own == lesson)
                lines.append(f"The lesson that explains {parts}: synclab lesson {lesson}")
        elif self.lesson and self.verdict == "fail":
            lines.append(f"The lesson that explains it: synclab lesson {self.lesson}")
        if self.output:
            lines += ["Output:", indent(self.output, "| ", lambda line: True)]
        return "\n".join(filter(None, lines))


def tally(marks: list[Mark]) -> str:
    text = f"{sum(mark.passed for mark in marks)} of {len(marks)} passed"
    waiting = sum(mark.for_review for mark in marks)
    return f"{text}, {waiting} not judged" if waiting else text
