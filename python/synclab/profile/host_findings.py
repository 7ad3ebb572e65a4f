"""The findings that are not CUDA's doing."""

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from synclab.profile.accounts import has_driver, label
from synclab.profile.kinds import Finding
from synclab.profile.ledger import Row
from synclab.profile.words import counted, percent, seconds

BUSY = 0.15  # Of a core. A thread that uses less outside CUDA is no finding.
BRIEF_S = 0.5  # Less may be only the last moments of threads that were seen.
POOL = 3  # Threads.
MANY_SLEEPS = 2000  # In a second of CPU.


def outside_s(thread: Row) -> float:
    return float(thread["parts"].get("outside", 0))


def kind_of(thread: Row) -> tuple[str, str]:
    """And the evidence for it."""
    cpu_s = thread["cpu_s"]
    if outside_s(thread) > cpu_s / 2 and thread["sleeps"] > MANY_SLEEPS * cpu_s:
        return "polling_thread", f", and woke {counted(thread['sleeps'], 'time')}"
    if outside_s(thread) > cpu_s / 2 and thread["system_s"] > cpu_s / 3:
        return "polling_thread", f", {percent(thread['system_s'], cpu_s)} of it in the kernel"
    return "busy_thread", ""


def thread_findings(processes: list[Row], threads: list[Row], span_s: float) -> Iterator[Finding]:
    """Threads of one name make one finding, and so do the main threads of a job's workers."""
    by_pid = {process["pid"]: process for process in processes}
    groups = defaultdict(list)
    for thread in sorted(threads, key=outside_s, reverse=True):
        if outside_s(thread) > 0.01 * span_s:
            name = re.sub(r"\d+", "", thread["name"])
            groups[thread["tid"] == thread["pid"], name].append(thread)
    for (are_main, _), group in groups.items():
        for members in [group] if len(group) >= POOL else [[thread] for thread in group]:
            first, cpu_s = members[0], sum(map(outside_s, members))
            process, (kind, evidence) = by_pid[first["pid"]], kind_of(first)
            site, who = label(first), "It"
            if len(members) > 1:
                site, who = f"{site} and {len(members) - 1} like it", "They"
                kind, evidence = "busy_thread" if are_main else "thread_pool", ""
            if kind == "thread_pool" and process["libraries"]:
                evidence = f", in a process with {' and '.join(process['libraries'])}"
            if has_driver(process) and (not process["cuda"] or process["cuda"]["cupti"]):
                kind = "maybe_cuda"
            cost = f"{who} used {seconds(cpu_s)} of CPU ({percent(cpu_s, span_s)} of a core)"
            if cpu_s >= BUSY * span_s:
                yield Finding(kind, site, cost + evidence, cpu_s, cpu_s)


def quota_findings(quota: Row | None, threads: list[Row], wall_s: float) -> Iterator[Finding]:
    if quota and quota["throttled_s"] > 0 and threads:
        stopped_s = min(quota["throttled_s"], wall_s)
        cost = (
            f"Its control group may use {quota['cores']:g} cores, and was stopped for up to "
            f"{seconds(stopped_s)}. This thread used the most"
        )
        yield Finding("cpu_quota", label(threads[0]), cost, saves_time_s=stopped_s)


def brief_findings(processes: list[Row], unseen_s: float, wall_s: float) -> Iterator[Finding]:
    def in_threads_s(process: Row) -> float:
        return float(process["cpu_s"] - sum(thread["cpu_s"] for thread in process["threads"]))

    if processes and unseen_s >= max(BUSY * wall_s, BRIEF_S):
        threads_s = sum(map(in_threads_s, processes))
        what = "threads" if threads_s > unseen_s / 2 else "child processes"
        parent = max(processes, key=in_threads_s if what == "threads" else itemgetter("children_s"))
        cost = f"They used {seconds(unseen_s)} of CPU ({percent(unseen_s, wall_s)} of a core)"
        site = f"{what} of {parent['name']} ({parent['pid']})"
        yield Finding("brief_tasks", site, cost, unseen_s, unseen_s)
