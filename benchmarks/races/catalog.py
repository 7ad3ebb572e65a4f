"""Finds the programs to run, and the lines that each marks as racing.

A mark is `RACE` in a comment that ends the line. Where one side of a race has two fair places, such
as a captured call and the replay of its graph, both are marked `RACE (either)`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TRY_PROGRAMS = HERE.parents[1] / "tests" / "try" / "programs"
MARK = re.compile(r"(?:#|//) RACE( \(either\))?$")
MANAGED = re.compile(r"cudaMallocManaged|__managed__|malloc_managed")
# `try` finds these races, which are not on device or pinned memory.
OUT_OF_SCOPE = {
    "racy-elapsed-time.cu": "not about memory",
    "racy-host-function.cu": "pageable memory",
    "racy-pageable-download.cu": "pageable memory",
}


@dataclass(frozen=True)
class Program:
    path: Path
    form: str  # "racy", "fixed" or "clean".

    @property
    def is_python(self) -> bool:
        return self.path.suffix == ".py"

    @property
    def uses_torch(self) -> bool:
        return self.is_python and "import torch" in self.path.read_text()

    def marks(self) -> list[set[int]]:
        """Returns, for each place that must be named, the lines that may stand for it."""
        lines = self.path.read_text().splitlines()
        places: list[set[int]] = []
        either: set[int] = set()
        for number, line in enumerate(lines, 1):
            if not (mark := MARK.search(line)):
                continue
            if mark[1]:
                either.add(number)
            else:
                places.append({number} | launches_of_kernel_at(number, lines))
        return [*places, either] if either else places


def launches_of_kernel_at(number: int, lines: list[str]) -> set[int]:
    """A real run knows a kernel by its launches, so those stand for a line in its body."""
    definition = next(line for line in reversed(lines[:number]) if line[:1].strip("# "))
    if not (kernel := re.match(r"__global__ void (\w+)", definition)):
        return set()
    return {at for at, line in enumerate(lines, 1) if f"{kernel[1]}<<<" in line}


def forms_of(paths: Iterable[Path], only: str) -> Iterator[Program]:
    """Programs with managed memory are left out, because it can hang a shared GPU."""
    for path in sorted(paths):
        if only in path.name and not MANAGED.search(path.read_text()):
            for form in ["clean"] if path.name.startswith("clean-") else ["racy", "fixed"]:
                yield Program(path.resolve(), form)


def own_programs(extra: list[Path], only: str) -> list[Program]:
    files = (path for folder in [HERE / "programs", *extra] for path in folder.iterdir())
    return list(forms_of((path for path in files if path.suffix in (".py", ".cu")), only))


def try_programs(only: str) -> list[Program]:
    return list(forms_of([*TRY_PROGRAMS.glob("racy-*.cu"), *TRY_PROGRAMS.glob("clean-*.cu")], only))
