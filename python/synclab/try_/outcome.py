"""What a GPU-less run wrote of itself. tools/gpuless/program/program.cpp is the other side."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


def shown(place: str) -> str:
    """Returns a place as the user typed it, without the current folder that the compiler adds."""
    return place.removeprefix(f"{Path.cwd()}/").removeprefix("./")


@dataclass
class Problem:
    """A fault, a warning, or a reason why the run could not be checked."""

    severity: str
    kind: str
    title: str
    mentions: list[tuple[str, str]] = field(default_factory=list)  # Where, and what happens there.
    buffer: str = ""
    allocated: str = ""
    fix: str = ""
    lesson: str = ""
    heading: str = ""  # Of the lesson's passage that explains it.
    serials: list[int] = field(default_factory=list)  # Of the queued work that it concerns.

    @property
    def memory(self) -> str:
        where = f", allocated at {self.allocated}" if self.allocated else ""
        return f"The buffer is {self.buffer}{where}." if self.buffer else ""

    @property
    def places(self) -> set[str]:
        return {place for place, _ in self.mentions}


@dataclass(frozen=True)
class QueuedWork:
    serial: int  # Work is numbered as it is queued.
    name: str
    is_kernel: bool
    lane: str
    place: str
    after: list[int]  # The serial numbers of work in other streams.


@dataclass(frozen=True)
class Call:
    """A CUDA call that queued work, or waited for some."""

    name: str
    lane: str
    place: str
    queued: list[QueuedWork]
    awaited: list[int]  # Serial numbers.
    why: str  # Ends the sentence "It waits". Empty for a query.
    promised: bool


@dataclass
class Outcome:
    status: int = 0
    started: bool = False
    ended: bool = False
    problems: list[Problem] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    left_out: int = 0  # Calls beyond the first few hundred.

    @classmethod
    def read(cls, report: Path, status: int) -> "Outcome":
        outcome = cls(status)
        lines = report.read_text("utf-8", "replace").split("\n")[:-1]  # A kill may cut the last.
        for line in lines:
            for name, value in json.loads(line, object_hook=with_shown_places).items():
                if name == "problem":
                    mentions = [(one["place"], one["what"]) for one in value["mentions"]]
                    outcome.add(Problem(**value | {"mentions": mentions}))
                elif name == "calls":
                    outcome.calls = [
                        Call(**call | {"queued": [QueuedWork(**one) for one in call["queued"]]})
                        for call in value
                    ]
                else:
                    setattr(outcome, name, value)
        return outcome

    def add(self, new: Problem) -> None:
        """Merges what a loop finds at the same lines in each of its streams and buffers."""
        for known in self.problems:
            if (known.severity, known.kind, known.places) == (new.severity, new.kind, new.places):
                known.serials += new.serials
                return
        self.problems.append(new)

    def having(self, *severities: str) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity in severities]

    def has_kind(self, kind: str) -> bool:
        return any(problem.kind == kind for problem in self.problems)

    @property
    def waits(self) -> list[Call]:
        return [call for call in self.calls if call.awaited]


def with_shown_places(values: dict[str, Any]) -> dict[str, Any]:
    return values | {key: shown(values[key]) for key in ("place", "allocated") if key in values}
