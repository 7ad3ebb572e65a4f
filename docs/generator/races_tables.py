"""The blocks of docs/races.md, from what benchmarks/races/measure.py recorded."""

import json
from typing import Any

from exec_tables import markdown

from synclab.paths import EXAMPLES, RECORDED
from synclab.races.model import load
from synclab.races.screen import account, last_line

KINDS = {
    "PyTorch": ("torch-", "racy-"),
    "CuPy": ("cupy-",),
    "Triton": ("triton-",),
    "C++, with cuBLAS or Thrust": ("cublas-", "thrust-"),
    "Other C++": ("cuda-",),
    "All": ("",),
}
STEPS = {"resnet_step": "ResNet-50 training, batch 16", "gpt2_step": "GPT-2 decoding"}


def results_of(part: str) -> list[dict[str, Any]]:
    return list(json.loads((RECORDED / f"races_{part}.json").read_text())["results"])


def example(_: str) -> str:
    report = load(EXAMPLES / "races")
    return "\n".join(["```text", *account(report), last_line(report), "```"])


def found(_: str) -> str:
    def always_found(part: str, starts: tuple[str, ...]) -> tuple[int, int]:
        runs = [r for r in results_of(part) if r["form"] == "racy" and r["name"].startswith(starts)]
        names = {run["name"] for run in runs}
        return len(names - {run["name"] for run in runs if run["wrong"]}), len(names)

    def peer(tool: str, starts: tuple[str, ...]) -> str:
        runs = [
            r for r in results_of("peers") if r["form"] == tool and r["name"].startswith(starts)
        ]
        return str(sum(run["reported"] for run in runs)) if runs else ""

    head = ["Programs", "Racy", "`races` finds", "With 13.0's library", "PyTorch's sanitizer"]
    rows = [[*head, "compute-sanitizer"]]
    for kind, starts in KINDS.items():
        newer, count = always_found("programs", starts)
        older = always_found("programs_13.0", starts)[0]
        peers = [peer(tool, starts) for tool in ("torch-sanitizer", "memcheck")]
        rows.append([kind, *map(str, (count, newer, older)), *peers])
    return markdown(rows)


def cost(_: str) -> str:
    runs = {(run["name"], run["form"]): run for run in results_of("cost")}
    rows = [
        [
            "A step",
            "Plain",
            "`races`",
            "Its slowest step",
            "PyTorch's sanitizer",
            "compute-sanitizer",
        ]
    ]
    for name, title in STEPS.items():
        plain, ours = runs[name, "plain"]["step_ms"], runs[name, "races"]
        times = [ours["step_ms"], max(ours["each_ms"])]
        times += [runs[name, tool]["step_ms"] for tool in ("torch-sanitizer", "memcheck")]
        rows.append([title, f"{plain:.1f} ms", *(f"{ms / plain:.1f}×" for ms in times)])
    return markdown(rows)
