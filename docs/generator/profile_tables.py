"""The generated blocks of the profiler's pages."""

import json
from statistics import mean
from typing import Any

from synclab.paths import EXAMPLES, RECORDED
from synclab.profile.folder import load_profile
from synclab.profile.showing import comparison, screen
from synclab.profile.words import seconds

Table = list[list[str]]


def measured(part: str) -> list[dict[str, Any]]:
    return list(json.loads((RECORDED / f"profile_{part}.json").read_text())[part])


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


def programs() -> Table:
    def cells(row: dict[str, Any]) -> list[str]:
        name, finding = row["program"] + " †" * row["kept_aside"], f"`{row['kind']}`"
        if row["kind"] == "spinning_wait":
            shares = row["estimate_cpu_pct"], row["saved_cpu_pct"]
            saved = [f"{pct:.0f}% of a core" for pct in shares]
        else:
            saved = [
                seconds(row[key]) if row[key] > 0 else "Nothing"
                for key in ("estimate_s", "saved_s")
            ]
        busy = f"{row['busy_pct']:.0f}, {row['nvml_pct']:.0f}"
        return [name, finding, row["fix"], seconds(row["step_s"]), *saved, busy]

    head = [
        "Program",
        "First finding",
        "Fix applied",
        "Step",
        "Estimate",
        "Saved",
        "Busy, NVML (%)",
    ]
    return [head, *map(cells, measured("programs"))]


def example(names: str) -> str:
    profiles = [load_profile(EXAMPLES / name) for name in names.split()]
    lines = screen.lines(*profiles) if len(profiles) == 1 else comparison.lines(*profiles)
    return "\n".join(["```text", *lines, "```"])
