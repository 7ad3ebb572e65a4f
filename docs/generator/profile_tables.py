"""The generated blocks of the profiler's pages."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from synclab.paths import EXAMPLES, RECORDED, ROOT
from synclab.profile.analysis.analyse import analyse
from synclab.profile.analysis.model import ProfileFinding
from synclab.profile.folder import load_profile, load_recording
from synclab.profile.showing import comparison, screen
from synclab.profile.words import seconds

RECORDINGS = ROOT / "tests/profile/recordings"
STEMS = {"C++": "faults", "PyTorch": "faults_pytorch", "CuPy": "faults_cupy"}
Table = list[list[str]]


def measured(part: str) -> list[dict[str, Any]]:
    return list(json.loads((RECORDED / f"profile_{part}.json").read_text())[part])


def findings_in(row: dict[str, Any], way: str) -> list[ProfileFinding]:
    file = RECORDINGS / f"{STEMS[row['language']]}-{row['program']}-{way}.json.gz"
    return analyse(load_recording(file)).findings


def findings() -> Table:
    def rows() -> Iterator[list[str]]:
        for row in measured("findings"):
            first = next(iter(findings_in(row, "faulty")), None)
            cells = [
                f"{row['language']}: `{row['program']}`",
                f"`{first.kind}`" if first else "none",
            ]
            if first and row["lines"]:
                is_gone = first.kind not in [after.kind for after in findings_in(row, "fixed")]
                is_right = Path(first.site).name in row["lines"]
                cells += ["yes" if holds else "**no**" for holds in (is_right, is_gone)]
                if (saved_s := row["loop_s"][0] - row["loop_s"][1]) > 0:
                    cells += [seconds(first.saves_time_at_most_s), seconds(saved_s)]
            yield cells + [""] * (6 - len(cells))

    head = ["Program", "First finding", "Right line", "Gone once fixed", "Bound on time", "Saved"]
    return [head, *rows()]


def costs(titles: dict[str, str]) -> Table:
    def over_plain(row: dict[str, Any], way: str) -> str:
        steps = row.get(f"{way}_step_us")
        return f"{100 * (mean(steps) / mean(row['plain_step_us']) - 1):.1f}%" if steps else ""

    rows = (
        [titles[row["program"]], over_plain(row, "profile"), over_plain(row, "torch")]
        + [f"{pct:.0f}" for pct in (row["predicted_cpu_pct"], mean(row["exec_cpu_pct"]))]
        for row in measured("costs")
    )
    head = ["Program", "Time added", "By `torch.profiler`", "CPU under exec: predicted", "Measured"]
    return [head, *rows]


def example(names: str) -> str:
    profiles = [load_profile(EXAMPLES / name) for name in names.split()]
    lines = screen.lines(*profiles) if len(profiles) == 1 else comparison.lines(*profiles)
    return "\n".join(["```text", *lines, "```"])
