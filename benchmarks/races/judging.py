"""Says what is wrong with a run. An empty text means that nothing is."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from races.processes import Ended

Place = tuple[str, int]  # A file's name, without its folder, and a line.
FOUND_A_RACE = 1


@dataclass(frozen=True)
class Report:
    pairs: list[tuple[Place, Place]] = field(default_factory=list)
    not_seen: list[str] = field(default_factory=list)
    kernels: int | None = None  # None if there was no report to read.

    @staticmethod
    def read(folder: Path) -> "Report":
        def place(side: dict[str, Any]) -> Place:
            return Path(side.get("file") or "?").name, side.get("line") or 0

        try:
            report = json.loads((folder / "races.json").read_text())
            return Report(
                [(place(race["first"]), place(race["second"])) for race in report["races"]],
                [f"{unseen['what']} ({unseen['count']})" for unseen in report["not_seen"]],
                report["kernels"],
            )
        except (OSError, ValueError, KeyError):
            return Report()

    @property
    def races(self) -> list[str]:
        return [" and ".join(f"{file}:{line}" for file, line in pair) for pair in self.pairs]


def failure(ended: Ended, expected_status: int) -> str:
    if ended.status is None:
        return "timed out"
    if ended.status == expected_status:
        return ""
    last_line = ended.stderr.strip().rpartition("\n")[2]
    return f"status {ended.status}: {last_line[:200]}"


def judge_racy(ended: Ended, report: Report, file: str, marks: list[set[int]]) -> str:
    if not report.pairs:
        return failure(ended, 0) or ("no report" if report.kernels is None else "missed")
    marked = {(file, line) for lines in marks for line in lines}
    named = {place for pair in report.pairs for place in pair}
    if named - marked:
        return f"unmarked lines: {'; '.join(report.races)}"
    if unnamed := [min(lines) for lines in marks if not lines & {line for _, line in named}]:
        return f"lines {unnamed} are not named: {'; '.join(report.races)}"
    if "Traceback (most recent call last)" in ended.stderr:  # Python's status is also 1.
        return "found, but an exception was raised"
    return failure(ended, FOUND_A_RACE)


def judge_right(ended: Ended, report: Report) -> str:
    if report.pairs:
        return f"{len(report.pairs)} reported: {'; '.join(report.races[:3])}"
    if failed := failure(ended, 0):
        return failed
    if report.kernels is None:
        return "no report"
    return "" if re.search(r"\bok$", ended.stdout, re.MULTILINE) else "did not print ok"


def judge_peer(ended: Ended) -> tuple[str, str]:
    """Returns the first line of what a sanitizer reported, and why it gave no answer."""
    printed = ended.stdout + ended.stderr
    if found := re.search(r"CSAN detected a possible data race", printed):
        return found[0], ""
    if found := re.search(r"^=+ (.*(not supported|Internal Sanitizer).*)", printed, re.MULTILINE):
        return "", found[1]
    if re.search(r"ERROR SUMMARY: [1-9]", printed):
        lines = re.findall(r"^=+ (?!COMPUTE-SANITIZER)(\S.*)", printed, re.MULTILINE)
        return lines[0][:200], ""
    return "", failure(ended, 0)
