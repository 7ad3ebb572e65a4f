"""A report, as races.json holds it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from synclab import paths
from synclab.errors import BadInput
from synclab.files import write_text
from synclab.typed_json import MOST_READ, from_stored

FILE, FORMAT, GENERATOR = "races.json", 1, "synclab races"


@dataclass(frozen=True)
class Access:
    site: str  # file:line, or the best that is known.
    file: str
    line: int
    function: str
    source: str
    callers: list[str]
    beneath: str  # The library's innermost function.
    kind: str  # host, host_function, kernel, copy, memset, allocation or flag.
    work: str  # The kernel's name, or the kind of copy.
    use: str  # read, write, atomic, use, allocate or free.
    stream: str
    replayed_at: str  # If it is a graph's node.


@dataclass(frozen=True)
class Step:
    stream: str
    what: str
    site: str
    skipped: int  # The steps before it that are left out.
    races: bool


@dataclass
class Race:
    first: Access
    second: Access
    count: int
    buffer: str
    fix: str
    lesson: str
    heading: str
    order: list[Step]


@dataclass
class Gap:
    reason: str
    what: str
    count: int
    places: list[str]


@dataclass
class Report:
    generator: str
    format: int
    command: str
    status: int | None  # The command's. None until it has ended.
    gpu: str
    processes: int
    kernels: int
    copies: int
    repeats: int
    races: list[Race]
    accepted: list[Race]
    not_seen: list[Gap]

    @property
    def is_checked(self) -> bool:
        return self.processes > 0 and all(gap.reason != "not_started" for gap in self.not_seen)

    @property
    def exit_status(self) -> int:
        if self.races:
            return 1
        failed_before_cuda = bool(self.status) and not self.processes
        return (self.status or 0) if self.is_checked or failed_before_cuda else 2


def save(report: Report, folder: Path) -> None:
    write_text(folder / FILE, json.dumps(asdict(report), indent=1) + "\n")


def file_of(path: Path) -> Path:
    return paths.stored_file(path, FILE)


def is_report(path: Path) -> bool:
    if not (file := file_of(path)).is_file():
        return False
    with file.open("rb") as stream:
        return file.name == FILE or f'"{GENERATOR}"'.encode() in stream.read(200)


def load(path: Path) -> Report:
    with (file := file_of(path)).open("rb") as stream:
        report = from_stored(Report, file, stream.read(MOST_READ), "a report of races", FORMAT)
    if (report.generator, report.format) != (GENERATOR, FORMAT):
        raise BadInput(f"{file}: is not a report that synclab races wrote")
    return report
