"""The path through the course, read from the files themselves so that no list of it is kept."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

from synclab import paths
from synclab.errors import BadInput

LAST_OF_THE_CORE = "05"
LESSON_FILE = re.compile(r"labs/\w+/README\.md|docs/[\w-]+\.md")


def text_of(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace")


def title_of(file: Path) -> str:
    """The first heading, less any number before it."""
    heading = re.search(r"(?m)^# +(?:\d+: )?(.+)", text_of(file))
    return heading[1].strip() if heading else file.parent.name


def stated(file: Path, label: str) -> str:
    """What follows a bold label in the list that opens a lesson."""
    opening = text_of(file).partition("\n## ")[0]
    found = re.search(rf"(?m)^- \*\*{label}:\*\*(.*(?:\n  .*)*)", opening)
    return " ".join(found[1].split()) if found else ""


@dataclass(eq=False)
class Lesson:
    name: str  # 01_memcpy, or for a side trip, kernels
    file: Path
    is_side_trip: bool = False
    side_trips: list["Lesson"] = field(default_factory=list)
    exercises: list[Path] = field(default_factory=list)  # Their README.md.
    following: "Lesson | None" = None  # After a side trip, the path goes on where it was left.

    @property
    def key(self) -> str:
        """What `synclab lesson` takes."""
        return self.name if self.is_side_trip else self.name.partition("_")[0]

    @property
    def title(self) -> str:
        return title_of(self.file)

    @property
    def takes(self) -> str:
        found = re.search(r"\d+(?: to \d+)? (?:minute|hour)s?", stated(self.file, "Takes"))
        return found[0] if found else ""

    @property
    def deck(self) -> str:
        """Its slides' name in a report's folder."""
        return f"slides/{self.name}.pptx"

    @property
    def part(self) -> str:
        if self.is_side_trip:
            return "Side trips"
        return "The core" if self.key <= LAST_OF_THE_CORE else "Going further"


@cache
def lessons() -> list[Lesson]:
    """The labs' lessons by number, and then the side trips by the lesson that they leave from."""
    files = sorted(paths.ROOT.glob("labs/[0-9]*/README.md"))
    found = {file: Lesson(file.parent.name, file) for file in files}
    main = list(found.values())
    for lesson, following in pairwise(main):
        lesson.following = following
    for file in sorted(paths.ROOT.glob("docs/*.md")):
        origin = LESSON_FILE.search(stated(file, "Side trip from"))
        if origin and (left := found.get(paths.ROOT / origin[0])):
            found[file] = Lesson(file.stem.removesuffix("-lesson"), file, is_side_trip=True)
            found[file].following = left.following
            left.side_trips.append(found[file])
    for exercise in sorted(paths.EXERCISES.glob("*/README.md")):
        named = (found.get(paths.ROOT / name) for name in LESSON_FILE.findall(text_of(exercise)))
        if owner := next(filter(None, named), None):
            owner.exercises.append(exercise)
    return main + [trip for lesson in main for trip in lesson.side_trips]


def parts() -> dict[str, list[Lesson]]:
    names = dict.fromkeys(lesson.part for lesson in lessons())
    return {name: [lesson for lesson in lessons() if lesson.part == name] for name in names}


def lesson_named(choice: str) -> Lesson:
    """Takes 02_schedule_modes, 02, 2, schedule_modes or kernels."""
    for lesson in lessons():
        short = lesson.key.removeprefix("0")
        if choice in (lesson.name, lesson.key, short, lesson.name.removeprefix(f"{lesson.key}_")):
            return lesson
    names = ", ".join(lesson.name for lesson in lessons())
    raise BadInput(f"there is no lesson {choice!r}. The lessons are: {names}")


def exercise_number(exercise: Path) -> str:
    return exercise.parent.name.partition("_")[0].lstrip("0")
