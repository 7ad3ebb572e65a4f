"""Where the CPU went: each thread's time, split by what the thread was doing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from synclab.profile.analysis.model import PARTS, Part, ProfileThread
from synclab.profile.analysis.stages import Stages
from synclab.profile.recording.model import Process, Thread, ThreadCounts

WITH_A_CONTEXT = "cuda-EvtHandlr"  # Even nvidia-smi has the other.
DRIVERS = re.compile(rf"{WITH_A_CONTEXT}|cuda[0-9a-f]{{8,}}")
PROFILERS = "synclab"
Parts = dict[Part, float]


class InLaunches(NamedTuple):
    """What belongs to other parts, of the time in launches: in seconds, or as shares."""

    waiting: float = 0.0
    profiler: float = 0.0


def split(cpu_s: float, counts: ThreadCounts | None, shares: InLaunches) -> Parts:
    """Most launches are timed by the wall clock, so the parts are held to the thread's CPU."""
    if not counts:
        return {"profiler": 0.0, "outside": cpu_s}
    calls_s = (counts.launch_ns.total + counts.other_cpu_ns.total) / 1e9
    wanted: Parts = {
        "waiting": counts.wait_cpu_ns.total / 1e9 + shares.waiting * calls_s,
        "launching": max(1 - sum(shares), 0) * calls_s,
        "profiler": counts.own_ns.total / 1e9 + shares.profiler * calls_s,
        "between": counts.between_ns.total / 1e9,
        "outside": cpu_s,
    }
    # The library's counts are exact, while a thread that has ended was last seen a moment before.
    left = max(cpu_s, (counts.wait_cpu_ns.total + counts.other_cpu_ns.total) / 1e9)
    parts: Parts = {}
    for name, part in wanted.items():
        parts[name] = min(part, left)
        left -= parts[name]
    return parts


def threads_of(process: Process, launches_s: InLaunches, stages: Stages) -> Iterator[ProfileThread]:
    by_tid = {counts.tid: counts for counts in process.cuda.threads} if process.cuda else {}
    calls_s = sum(c.launch_ns.total + c.other_cpu_ns.total for c in by_tid.values()) / 1e9
    shares = InLaunches._make(min(s / calls_s, 1) if calls_s else 0 for s in launches_s)
    seen = {thread.tid for thread in process.threads}
    for thread in [*process.threads, *(Thread(tid, process.name) for tid in by_tid.keys() - seen)]:
        counts, is_main = by_tid.pop(thread.tid, None), thread.tid == process.pid
        parts = split(thread.cpu_s, counts, shares)
        ends = stages.start_up_and_exit_s(thread.tid, is_main, parts["outside"])
        parts["start_up"], parts["exit"] = ends
        parts["outside"] -= sum(ends)
        if not counts and not is_main:
            if DRIVERS.match(thread.name):
                parts["driver"] = parts.pop("outside")
            elif process.cuda and thread.name == PROFILERS:
                parts["profiler"] = parts.pop("outside") + parts.pop("start_up")
        if has_driver(process) and (not process.cuda or process.cuda.cupti):
            parts["unknown"] = parts.pop("outside", 0)
        if parts := {name: part for name, part in parts.items() if part > 0}:
            cpu_s = sum(parts.values())
            yield ProfileThread(
                thread.name, thread.tid, thread.system_s, thread.sleeps, process.pid, cpu_s, parts
            )


def has_driver(process: Process) -> bool:
    return any(thread.name == WITH_A_CONTEXT for thread in process.threads)


def totals(threads: list[ProfileThread], cpu_s: float) -> Parts:
    sums: Parts = {name: sum(thread.parts.get(name, 0) for thread in threads) for name in PARTS}
    sums["unseen"] = max(cpu_s - sum(sums.values()), 0)
    return sums
