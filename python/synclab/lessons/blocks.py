"""What stands between the markers <!--=KIND WORDS--> and <!--=--> of a Markdown file."""

import os
import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

from synclab.catalog import lab_named, labs, table
from synclab.claims.verdicts import Verdict
from synclab.errors import Missing, SynclabError
from synclab.lessons.path import Lesson, exercise_number, lesson_named, lessons, text_of, title_of
from synclab.paths import ROOT
from synclab.results import Run

NOT_RECORDED = "The recorded run did not measure this."
CANNOT_FILL = (SynclabError, Missing, LookupError, OSError, TypeError, ValueError)


def link(words: str, target: Path, page: Path) -> str:
    return f"[{words}]({os.path.relpath(target, page.parent)})"


def literal(text: str) -> str:
    """Escapes text that may come from a run, so that Markdown shows it as it is, on one line."""
    return re.sub(r"[\\`*\[<&~]", r"\\\g<0>", " ".join(text.split()))


def code(words: str, _: Path) -> str:
    path, first, *last = (part.strip() for part in words.split(" | "))
    lines = text_of(ROOT / path).splitlines()
    starts = [index for index, line in enumerate(lines) if first in line]
    if len(starts) != 1:
        raise ValueError(f"{len(starts)} lines of {path} contain {first!r}")
    begin = end = starts[0]

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    if last:
        end += 1
        while not lines[end].lstrip().startswith(last[0]) or depth(lines[end]) > depth(
            lines[begin]
        ):
            end += 1
    language = {".py": "python", ".txt": "cmake"}.get(Path(path).suffix, "cpp")
    return "\n".join([f"```{language}", textwrap.dedent("\n".join(lines[begin : end + 1])), "```"])


def joined(summaries: Sequence[str]) -> str:
    """Sentences make a list. With a table among them, each is a paragraph."""
    if any("\n" in summary for summary in summaries):
        return "\n\n".join(summaries)
    return "\n".join(f"- {summary}" for summary in summaries)


def summary(choice: str, run: Run) -> str:
    """`choice` is a lab, as in 01, or one of its summaries, as in 01.pinning."""
    name, _, only = choice.partition(".")
    lab = labs()[lab_named(name)]
    if only:
        return {one.__name__: one for one in lab.summaries}[only](run.lab(lab.name))
    return joined(list(lab.summarize(run.lab(lab.name))))


def claims(letter: str, page: Path, verdicts: list[Verdict], h200: Sequence[Verdict] = ()) -> str:
    files = {lesson.name: lesson.file for lesson in lessons()}

    def row(found: Verdict, other: Verdict) -> list[str]:
        lab = found.claim.lab
        differs = "" if other.verdict == found.verdict else f" ({other.verdict} on the H200)"
        return [
            found.claim.id,
            found.claim.text,
            f"**{found.verdict}**{differs}",
            literal(f"{found.why} {found.note}"),
            link(lab.partition("_")[0], files.get(lab, ROOT / f"docs/{lab}.md"), page)
            if lab
            else "none",
        ]

    pairs = zip(verdicts, h200 or verdicts, strict=True)
    rows = (row(found, other) for found, other in pairs if found.claim.id.startswith(letter))
    return table(["Id", "Claim", "Verdict", "Why", "Lab"], rows)


def lesson_link(lesson: Lesson, page: Path) -> str:
    number = "" if lesson.is_side_trip else f"{lesson.key}: "
    return link(number + lesson.title, lesson.file, page)


def what_next(choice: str, page: Path) -> str:
    lesson = lesson_named(choice)
    lines = [
        f"- **Exercise {exercise_number(file)}:** {link(title_of(file), file, page)}"
        f" (`synclab check {exercise_number(file)}`)"
        for file in lesson.exercises
    ]
    lines += [f"- **Side trip:** {lesson_link(trip, page)}" for trip in lesson.side_trips]
    if lesson.following:
        label = "Back on the path" if lesson.is_side_trip else "Next lesson"
        lines.append(f"- **{label}:** {lesson_link(lesson.following, page)}")
    return "\n".join(lines) or "This is the last lesson."


def whole_path(_: str, page: Path) -> str:
    def row(lesson: Lesson, previous: Lesson | None) -> list[str]:
        part = "" if previous and previous.part == lesson.part else f"**{lesson.part}**"
        exercises = (link(exercise_number(file), file, page) for file in lesson.exercises)
        return [part, lesson_link(lesson, page), lesson.takes, ", ".join(exercises)]

    return table(["", "Lesson", "Takes", "Exercises"], map(row, lessons(), [None, *lessons()]))


def steps(source: str, page: Path) -> str:
    """The pages show the step-through itself in place of this."""
    return (
        f"To see which calls of {link(Path(source).name, ROOT / source, page)} wait, and for what, "
        f"run `synclab try {source}`. To step through them in a browser, run "
        "`synclab report recorded/h100`, and follow its link to this lesson."
    )


# The blocks that need no run. Each takes the marker's words, and the file that holds the marker.
FROM_SOURCE: dict[str, Callable[[str, Path], str]] = {
    "code": code,
    "next": what_next,
    "path": whole_path,
    "steps": steps,
}
