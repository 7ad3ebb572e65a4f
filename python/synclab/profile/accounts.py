"""Where the CPU went: each thread's time, split by what the thread was doing."""

import re
from collections.abc import Iterator

from synclab.profile.ledger import Row
from synclab.profile.stages import Stages

PARTS = {
    "waiting": "Waiting in CUDA",
    "launching": "Launching, and CUDA's other calls",
    "between": "The program's code between launches",
    "driver": "CUDA's own threads",
    "start_up": "Start-up",
    "exit": "Exit",
    "outside": "Outside CUDA",
    "profiler": "The profiler",
    "unseen": "Threads and processes too brief to see",
}
DRIVERS = re.compile(r"cuda-EvtHandlr|cuda[0-9a-f]{8,}")
PROFILERS = "synclab"
Parts = dict[str, float]


def split(thread: Row, counts: Row | None, shares: dict[str, float], stages: Stages) -> Parts:
    """Most launches are timed by the wall clock, so the parts are held to the thread's CPU.

    `shares` are those of the time in launches that belong to other parts.
    """

    def total_s(*keys: str) -> float:
        return sum(sum(counts[key]) for key in keys) / 1e9 if counts else 0

    calls_s = total_s("launch_ns", "other_cpu_ns")
    wanted = {
        "waiting": total_s("wait_cpu_ns") + shares["waiting"] * calls_s,
        "launching": max(1 - sum(shares.values()), 0) * calls_s,
        "profiler": total_s("own_ns") + shares["profiler"] * calls_s,
        "between": total_s("between_ns"),
        "outside": thread["cpu_s"],
    }
    # The library's counts are exact, while a thread that has ended was last seen a moment before.
    left = max(thread["cpu_s"], total_s("wait_cpu_ns", "other_cpu_ns"))
    parts = {}
    for name, part in wanted.items():
        parts[name] = min(part, left)
        left -= parts[name]
    ends = stages.start_up_and_exit_s(thread["tid"], thread["is_main"], parts["outside"])
    parts["start_up"], parts["exit"] = ends
    parts["outside"] -= sum(ends)
    return parts


def threads_of(process: Row, in_launches_s: Parts, stages: Stages) -> Iterator[Row]:
    rows = {row["tid"]: row for row in process["cuda"]["threads"]} if process["cuda"] else {}
    calls_s = sum(sum(row["launch_ns"]) + sum(row["other_cpu_ns"]) for row in rows.values()) / 1e9
    shares = {name: min(s / calls_s, 1) if calls_s else 0 for name, s in in_launches_s.items()}
    seen = {thread["tid"] for thread in process["threads"]}
    brief = {"name": process["name"], "cpu_s": 0, "system_s": 0, "sleeps": 0}
    for thread in [*process["threads"], *(brief | {"tid": tid} for tid in rows.keys() - seen)]:
        counts = rows.pop(thread["tid"], None)
        is_main = thread["tid"] == process["pid"]
        parts = split(thread | {"is_main": is_main}, counts, shares, stages)
        if not counts and not is_main:
            if DRIVERS.match(thread["name"]):
                parts["driver"] = parts.pop("outside")
            elif process["cuda"] and thread["name"] == PROFILERS:
                parts["profiler"] = parts.pop("outside") + parts.pop("start_up")
        if parts := {name: part for name, part in parts.items() if part > 0}:
            known = {key: thread[key] for key in ("name", "tid", "system_s", "sleeps")}
            yield known | {"pid": process["pid"], "cpu_s": sum(parts.values()), "parts": parts}


def has_driver(process: Row) -> bool:
    return any(DRIVERS.match(thread["name"]) for thread in process["threads"])


def label(thread: Row) -> str:
    if not thread["tid"]:
        return f"ended threads of {thread['name']}"
    if thread["tid"] == thread["pid"]:
        return f"main thread of {thread['name']} ({thread['pid']})"
    return f"thread {thread['name']} ({thread['tid']})"


def totals(threads: list[Row], cpu_s: float) -> dict[str, float]:
    sums = {name: sum(thread["parts"].get(name, 0) for thread in threads) for name in PARTS}
    return sums | {"unseen": max(cpu_s - sum(sums.values()), 0)}
