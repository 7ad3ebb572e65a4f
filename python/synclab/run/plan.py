"""A run's folder while it is being filled: who holds it, and what is left to do."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from synclab import paths
from synclab.catalog.registry import lab_named
from synclab.errors import BadInput
from synclab.locks import locked
from synclab.results.loading import PLAN, REPEATS, is_unfinished, reading


@dataclass(frozen=True)
class Step:
    lab: str
    label: str
    folder: Path

    @property
    def failure(self) -> Path:
        return self.folder / f"{self.lab}.failed.txt"

    @property
    def done(self) -> bool:
        return (self.folder / f"{self.lab}.json").exists() and not self.failure.exists()


@dataclass(frozen=True)
class Plan:
    labs: list[str]
    flags: list[str]
    repeat: int

    def steps(self, folder: Path) -> list[Step]:
        return [
            Step(
                lab,
                lab if self.repeat == 1 else f"{lab} ({round_} of {self.repeat})",
                folder if round_ == 1 else folder / REPEATS / str(round_),
            )
            for round_ in range(1, self.repeat + 1)
            for lab in self.labs
        ]


def new_folder() -> Path:
    paths.RUNS.mkdir(exist_ok=True)
    stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S")
    numbers: Iterator[int] = count(1)
    while True:
        folder = paths.RUNS / f"{stamp}_{next(numbers)}".removesuffix("_1")
        with suppress(FileExistsError):
            folder.mkdir()
            return folder


def is_empty(folder: Path) -> bool:
    return not folder.exists() or all(path.name == PLAN for path in folder.iterdir())


def newest_unfinished() -> Path | None:
    """Among those in runs/, and those that its links point to."""
    folders = [folder for folder in paths.RUNS.glob("*") if is_unfinished(folder)]
    newest = max(folders, key=lambda folder: (folder / PLAN).stat().st_mtime, default=None)
    return newest.resolve() if newest and newest.is_symlink() else newest


@contextmanager
def holding(folder: Path, fresh: Plan | None) -> Iterator[Plan]:
    """Keeps other runs out of the folder. Begins `fresh` there, or else takes up the stored plan.

    The lock is the kernel's, so it ends with this process, however that ends.
    """
    taken = f"{folder} is not empty, and a run never overwrites another."
    if fresh and not is_empty(folder) and not (folder / PLAN).exists():
        raise BadInput(taken)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / PLAN, 1):
        if fresh:
            if is_unfinished(folder) or not is_empty(folder):
                raise BadInput(f"{taken} To finish that one, add --resume.")
            (folder / PLAN).write_text(json.dumps(asdict(fresh)))
        with reading(folder / PLAN) as text:
            stored = json.loads(text)
            flags = [str(flag) for flag in stored["flags"]]
            plan = Plan([*map(lab_named, stored["labs"])], flags, int(stored["repeat"]))
        for draft in list(folder.rglob(".unfinished-*")):
            if draft.is_dir():
                with locked(draft, 30):  # A killed run's lab may take a moment to end.
                    shutil.rmtree(draft)
            else:
                draft.unlink(missing_ok=True)
        yield plan


def mark_finished(folder: Path) -> None:
    (folder / PLAN).unlink()


def point_at(folder: Path, name: str = "latest") -> None:
    """Where links cannot be made, the run is still whole without one."""
    if (paths.RUNS / name).exists() and not (paths.RUNS / name).is_symlink():
        return  # It is the user's.
    with suppress(OSError):
        paths.RUNS.mkdir(exist_ok=True)
        link = paths.RUNS / f".latest-{os.getpid()}"
        link.symlink_to(os.path.relpath(folder.resolve(), paths.RUNS.resolve()))
        link.replace(paths.RUNS / name)
