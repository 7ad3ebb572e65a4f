"""The exercises in a folder, and which of their files a student may see."""

import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from synclab import paths
from synclab.course.definition.check_blocks import blocks_in
from synclab.errors import BadInput

SETTINGS = "course.toml"  # The instructor's.
EXPORT = "course.json"  # In a handout and the autograder, which so need no reader of TOML.
SOURCES = (".cpp", ".cc", ".cu", ".hpp", ".hh", ".h", ".cuh")
INCLUDE = r'(?m)^[ \t]*#[ \t]*include[ \t]*"([^"]+)"'
PICTURE = r"!\[[^]]*\]\(([^)\s]+)"


@dataclass(frozen=True)
class AnswerLimits:
    """What an answer may use. The fields are named as the keys of course.toml that raise them."""

    time_limit_s: int = 8  # For one call. The harness and the grader scale their other deadlines.
    memory_limit_mib: int = 512


MAX_LIMITS = AnswerLimits(time_limit_s=600, memory_limit_mib=65536)


def limits_from(table: Mapping[str, Any]) -> AnswerLimits:
    """Reads them from a table of course.toml or course.json, which may hold other keys too."""
    limits = {key: table.get(key, least) for key, least in asdict(AnswerLimits()).items()}
    for key, value in limits.items():
        least, most = getattr(AnswerLimits(), key), getattr(MAX_LIMITS, key)
        if type(value) is not int or not least <= value <= most:
            raise BadInput(f"{key} must be a whole number from {least} to {most}: not {value!r}.")
    return AnswerLimits(**limits)


@dataclass(frozen=True)
class Exercise:
    folder: Path
    limits: AnswerLimits = AnswerLimits()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def answer(self) -> Path:
        """The one file that the student edits."""
        cuda = self.folder / f"{self.name}.cu"
        return cuda if cuda.exists() else cuda.with_suffix(".cpp")

    @property
    def checks(self) -> list[Path]:
        return self.with_headers(self.folder / "task.hpp", self.folder / "check.cpp")

    @property
    def task(self) -> list[Path]:
        """What a student needs in order to write the answer."""
        return self.with_headers(self.folder / "README.md", self.answer, self.folder / "task.hpp")

    def with_headers(self, *wanted: Path) -> list[Path]:
        """The wanted files that exist, and those of the folder that they include or show."""
        files = list(dict.fromkeys(filter(Path.is_file, wanted)))
        for file in files:
            pattern = PICTURE if file.suffix == ".md" else INCLUDE
            for name in re.findall(pattern, file.read_text("utf-8-sig", "replace")):
                used = Path(os.path.normpath(file.parent / name))
                private = used.is_relative_to(self.folder / "instructor")
                if used.is_relative_to(self.folder) and not private and used.is_file():
                    files += [used] * (used not in files)
        return files

    def check_text(self) -> str:
        """The text of check.cpp, which is empty in a handout that lacks the checks."""
        file = self.folder / "check.cpp"
        return file.read_text("utf-8-sig", "replace") if file.exists() else ""

    def check_names(self) -> list[str]:
        """The names of its CHECK blocks. An exercise with run_checks() has none."""
        try:
            return list(blocks_in(self.check_text()))
        except BadInput as error:
            raise BadInput(f"{self.folder / 'check.cpp'}: {error}") from error

    def refuse_if_broken(self) -> None:
        """Refuses an exercise that no answer could pass."""
        if not (self.folder / "task.hpp").is_file():
            raise BadInput(f"{self.folder} needs a task.hpp, which declares the answer's function.")
        named = re.search(r'\bkExercise\s*=?\s*\{\s*"([^"]*)"', self.check_text())
        if named and named[1] != self.name:
            raise BadInput(f"{self.folder}/check.cpp: kExercise has {named[1]} for {self.name}.")

    def hints(self) -> list[str]:
        file = self.folder / "hints.md"
        text = file.read_text("utf-8-sig", "replace") if file.exists() else ""
        return [hint.strip() for hint in re.split(r"(?m)^## Hint \d+[ \t]*$", text)[1:]]


def harness_files() -> list[Path]:
    patterns = ("harness/*.[ch]pp", "harness/*/*.[ch]pp", "harness/*/*.cu")
    return sorted(file for pattern in patterns for file in paths.EXERCISES.glob(pattern))


def exercises_in(root: Path) -> list[Exercise]:
    """The exercises in a folder. A student's own copy, such as `01_timer (old)`, is none."""
    folders = sorted(file.parent for file in root.glob("[0-9][0-9]_*/check.cpp"))
    return [Exercise(folder) for folder in folders if re.fullmatch(r"\w+", folder.name)]


def pick(known: list[Exercise], choices: list[str]) -> list[Exercise]:
    """The exercises that were chosen as 02_yield, 02, 2 or yield. No choice means all."""
    if not known:
        raise BadInput("the course's folder holds no exercises.")
    chosen = []
    for choice in choices:
        name = re.sub(r"\.(cpp|cu)$", "", Path(choice).name)  # As the shell completes it.
        meant = [e for e in known if name in (e.name, e.name[3:]) or name.zfill(2) == e.name[:2]]
        if len(meant) > 1:
            raise BadInput(f"{choice!r} could be {' or '.join(each.name for each in meant)}.")
        if not meant:
            listed = ", ".join(exercise.name for exercise in known)
            raise BadInput(f"there is no exercise {choice!r}. The exercises are: {listed}")
        chosen += meant
    return [exercise for exercise in known if exercise in chosen or not choices]


def root_of(folder: Path) -> Path | None:
    """The folder itself or its exercises/, if that holds a course, a handout or the checkout's."""
    folder = (folder.parent if folder.name == SETTINGS else folder).resolve()
    for root in (folder, folder / "exercises"):
        built = (root / "harness").is_dir() and ((root / EXPORT).is_file() or exercises_in(root))
        if built or (root / SETTINGS).is_file():
            return root
    return None


def nearest_root(start: Path) -> Path | None:
    return next(filter(None, map(root_of, (start, *start.parents))), None)


def root_near(start: Path) -> Path:
    """The exercises of the course, handout or checkout that holds `start`."""
    if root := nearest_root(start):
        return root
    raise BadInput(
        "there are no exercises here. Go to your handout's folder, "
        "or make one: synclab handout --out DIR"
    )
