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
    "start_up": "Start-up and exit",
    "outside": "Outside CUDA",
    "profiler": "The profiler",
    "unseen": "Threads and processes too brief to see",
}
DRIVERS = re.compile(r"cuda-EvtHandlr|cuda[0-9a-f]{8,}")
PROFILERS = re.compile(r"synclab$")


def split(
    thread: Row, counts: Row | None, process: Row, queue_share: float, stages: Stages
) -> dict[str, float]:
    """Most launches are timed by the wall clock, so the parts are held to the thread's CPU."""
    cuda = process["cuda"]
    if DRIVERS.match(thread["name"]) and not counts:
        return {"driver": thread["cpu_s"]}
    if cuda and PROFILERS.match(thread["name"]) and not counts and thread["tid"] != process["pid"]:
        return {"profiler": thread["cpu_s"]}

    def total_s(*keys: str) -> float:
        return sum(sum(counts[key]) for key in keys) / 1e9 if counts else 0

    calls_s = total_s("launch_ns", "other_cpu_ns")
    wanted = {
        "waiting": total_s("wait_cpu_ns") + queue_share * calls_s,
        "launching": (1 - queue_share) * calls_s,
        "profiler": total_s("own_ns"),
        "between": total_s("between_ns"),
        "outside": thread["cpu_s"],
    }
    # The library's counts are exact, while a thread that has ended was last seen a moment before.
    left = max(thread["cpu_s"], total_s("wait_cpu_ns", "other_cpu_ns"))
    parts = {}
    for name, part in wanted.items():
        parts[name] = min(part, left)
        left -= parts[name]
    parts["start_up"] = stages.start_up_and_exit_s(thread["tid"], parts["outside"])
    parts["outside"] -= parts["start_up"]
    return parts


def threads_of(process: Row, full_queue_s: float, stages: Stages) -> Iterator[Row]:
    rows = {row["tid"]: row for row in process["cuda"]["threads"]} if process["cuda"] else {}
    calls_s = sum(sum(row["launch_ns"]) + sum(row["other_cpu_ns"]) for row in rows.values()) / 1e9
    queue_share = min(full_queue_s / calls_s, 1) if calls_s else 0
    seen = {thread["tid"] for thread in process["threads"]}
    brief = {"name": process["name"], "cpu_s": 0, "system_s": 0, "sleeps": 0}
    for thread in [*process["threads"], *(brief | {"tid": tid} for tid in rows.keys() - seen)]:
        parts = split(thread, rows.pop(thread["tid"], None), process, queue_share, stages)
        parts = {name: part for name, part in parts.items() if part > 0}
        if parts:
            known = {key: thread[key] for key in ("name", "tid", "system_s", "sleeps")}
            yield known | {"pid": process["pid"], "cpu_s": sum(parts.values()), "parts": parts}


def has_driver(process: Row) -> bool:
    return any(DRIVERS.match(thread["name"]) for thread in process["threads"])


def label(thread: Row) -> str:
    if not thread["tid"]:
        return f"ended threads {thread['name']} of process {thread['pid']}"
    if thread["tid"] == thread["pid"]:
        return f"main thread of {thread['name']} ({thread['pid']})"
    return f"thread {thread['name']} ({thread['tid']})"


def totals(threads: list[Row], cpu_s: float) -> dict[str, float]:
    sums = {name: sum(thread["parts"].get(name, 0) for thread in threads) for name in PARTS}
    return sums | {"unseen": max(cpu_s - sum(sums.values()), 0)}
