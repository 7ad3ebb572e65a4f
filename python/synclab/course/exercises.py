"""The exercises in a folder, and which of their files a student may see."""

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from synclab import paths
from synclab.course.check_blocks import blocks_in
from synclab.errors import BadInput

SHARED = ("harness/*.[ch]pp", "harness/gpu/*.cu", "harness/gpu/*.[ch]pp", "runtime/*.[ch]pp")


@dataclass(frozen=True)
class Exercise:
    folder: Path
    harness_root: Path | None = None  # If harness/ is not beside the folder.

    @property
    def root(self) -> Path:
        """The folder that holds the harness with which it is built."""
        return self.harness_root or self.folder.parent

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
        return [self.folder / "task.hpp", self.folder / "check.cpp"]

    @property
    def public(self) -> list[Path]:
        return [self.folder / "README.md", self.folder / "hints.md", self.answer, *self.checks]

    def check_names(self) -> list[str]:
        """Of its CHECK blocks. An exercise with run_checks() has none."""
        file = self.folder / "check.cpp"
        try:
            return list(blocks_in(file.read_text(encoding="utf-8-sig", errors="replace")))
        except BadInput as error:
            raise BadInput(f"{file}: {error}") from error

    def hints(self) -> list[str]:
        text = (self.folder / "hints.md").read_text(encoding="utf-8")
        return [hint.strip() for hint in re.split(r"(?m)^## Hint \d+$", text)[1:]]


def runtime_of(root: Path) -> Path:
    """The GPU-less runtime's source. A handout has its own, and a checkout has it beside `root`."""
    places = [root / "runtime", root.parent / "gpuless"]
    if (root / "harness/verdict.hpp").exists():  # A copy of exercises/ alone can use the package's.
        places.append(paths.GPULESS)
    return next(filter(Path.is_dir, places), places[0])


def shared_files(root: Path) -> list[Path]:
    files = (
        runtime_of(root).glob(name) if folder == "runtime" else (root / folder).glob(name)
        for folder, _, name in (pattern.rpartition("/") for pattern in SHARED)
    )
    return sorted(chain(*files), key=lambda file: handout_path(root, file))


def handout_path(root: Path, file: Path) -> Path:
    """Where one of `root`'s files lies in a handout, and in the cache."""
    return file.relative_to(root) if file.is_relative_to(root) else Path("runtime", file.name)


def exercises_in(root: Path) -> list[Exercise]:
    """A student's own copy of a folder, such as `01_timer (old)`, is none."""
    folders = sorted(file.parent for file in root.glob("[0-9][0-9]_*/check.cpp"))
    return [Exercise(folder) for folder in folders if re.fullmatch(r"\w+", folder.name)]


def pick(known: list[Exercise], choices: list[str]) -> list[Exercise]:
    """Takes 02_yield, 02, 2 or yield. No choice means all."""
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


def choose(root: Path, choices: list[str]) -> list[Exercise]:
    known = exercises_in(root)
    if not known:
        raise BadInput(f"{root} holds no exercises.")
    return pick(known, choices)


def root_near(start: Path) -> Path:
    """The exercises of the handout or checkout that holds `start`."""
    for folder in (start, *start.parents):
        for root in (folder, folder / "exercises"):
            if (root / "harness").is_dir() and exercises_in(root):
                return root
    raise BadInput(
        "there are no exercises here. Go to your handout's folder, "
        "or make one: synclab handout --out DIR"
    )
