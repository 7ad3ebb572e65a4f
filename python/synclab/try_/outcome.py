"""What a GPU-less run wrote of itself. tools/gpuless/program/program.cpp is the other side."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Call = dict[str, Any]


def shown(place: str) -> str:
    """As the user typed it. The compiler puts the current folder before a relative path."""
    return place.removeprefix(f"{Path.cwd()}/").removeprefix("./")


@dataclass
class Finding:
    severity: str
    kind: str
    title: str
    mentions: list[tuple[str, str]] = field(default_factory=list)  # Where, and what happens there.
    buffer: str = ""
    allocated: str = ""
    fix: str = ""
    lesson: str = ""
    serials: list[int] = field(default_factory=list)  # Of the queued work that it concerns.

    @property
    def memory(self) -> str:
        where = f", allocated at {self.allocated}" if self.allocated else ""
        return f"The buffer is {self.buffer}{where}." if self.buffer else ""

    @property
    def places(self) -> set[str]:
        return {place for place, _ in self.mentions}


@dataclass
class Outcome:
    status: int = 0
    started: bool = False
    ended: bool = False
    findings: list[Finding] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    left_out: int = 0

    @classmethod
    def read(cls, report: Path, status: int) -> "Outcome":
        outcome = cls(status)
        lines = report.read_text("utf-8", "replace").split("\n")[:-1]  # A kill may cut the last.
        for line in lines:
            for name, value in json.loads(line, object_hook=with_shown_places).items():
                if name == "finding":
                    mentions = [(one["place"], one["what"]) for one in value["mentions"]]
                    outcome.add(Finding(**value | {"mentions": mentions}))
                else:
                    setattr(outcome, name, value)
        return outcome

    def add(self, finding: Finding) -> None:
        """A loop finds the same at the same lines in each of its streams and buffers."""
        for known in self.findings:
            if (known.kind, known.places) == (finding.kind, finding.places):
                known.serials += finding.serials
                return
        self.findings.append(finding)

    def having(self, *severities: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity in severities]

    @property
    def waits(self) -> list[Call]:
        return [call for call in self.calls if call["awaited"]]


def with_shown_places(values: dict[str, Any]) -> dict[str, Any]:
    return values | {key: shown(values[key]) for key in ("place", "allocated") if key in values}
