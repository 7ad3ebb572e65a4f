"""The findings that are not CUDA's doing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from synclab.profile.analysis.accounts import has_driver
from synclab.profile.analysis.kinds import Candidate, KindName
from synclab.profile.analysis.model import ProfileThread
from synclab.profile.recording.model import Process, Throttling
from synclab.profile.words import counted, percent, seconds
from synclab.stacks.frames import Place

BUSY = 0.15  # Of a core. A thread that uses less outside CUDA is no finding.
BRIEF_S = 0.5  # Less may be only the last moments of threads that were seen.
POOL = 3  # Threads.
MANY_SLEEPS = 2000  # In a second of CPU.


def kind_of(thread: ProfileThread) -> tuple[KindName, str]:
    """Gives the kind of a busy thread, and the evidence for that in words."""
    cpu_s = thread.cpu_s
    if thread.outside_s > cpu_s / 2 and thread.sleeps > MANY_SLEEPS * cpu_s:
        return "polling_thread", f", and woke {counted(thread.sleeps, 'time')}"
    if thread.outside_s > cpu_s / 2 and thread.system_s > cpu_s / 3:
        return "polling_thread", f", {percent(thread.system_s, cpu_s)} of it in the kernel"
    return "busy_thread", ""


def thread_findings(
    processes: list[Process], threads: list[ProfileThread], span_s: float
) -> Iterator[Candidate]:
    """Threads of one name make one finding, and so do the main threads of a job's workers."""
    by_pid = {process.pid: process for process in processes}
    groups = defaultdict(list)
    for thread in sorted(threads, key=lambda thread: thread.outside_s, reverse=True):
        if thread.outside_s > 0.01 * span_s:
            name = re.sub(r"\d+", "", thread.name)
            groups[thread.tid == thread.pid, name].append(thread)
    for (are_main, _), group in groups.items():
        for members in [group] if len(group) >= POOL else [[thread] for thread in group]:
            first, cpu_s = members[0], sum(thread.outside_s for thread in members)
            process, (kind, evidence) = by_pid[first.pid], kind_of(first)
            site, who = first.label, "It"
            if len(members) > 1:
                site, who = f"{site} and {len(members) - 1} like it", "They"
                kind, evidence = "busy_thread" if are_main else "thread_pool", ""
            if kind == "thread_pool" and process.libraries:
                evidence = f", in a process with {' and '.join(process.libraries)}"
            if has_driver(process) and (not process.cuda or process.cuda.cupti):
                kind = "maybe_cuda"
            cost = f"{who} used {seconds(cpu_s)} of CPU ({percent(cpu_s, span_s)} of a core)"
            if cpu_s >= BUSY * span_s:
                yield Candidate(kind, Place(site), cost + evidence, cpu_s, cpu_s)


def quota_findings(
    quota: Throttling | None, threads: list[ProfileThread], wall_s: float
) -> Iterator[Candidate]:
    if quota and quota.throttled_s > 0 and threads:
        stopped_s = min(quota.throttled_s, wall_s)
        cost = (
            f"Its control group may use {quota.cores:g} cores, and was stopped for up to "
            f"{seconds(stopped_s)}. This thread used the most"
        )
        yield Candidate("cpu_quota", Place(threads[0].label), cost, saves_time_s=stopped_s)


def brief_findings(processes: list[Process], unseen_s: float, wall_s: float) -> Iterator[Candidate]:
    def in_threads_s(process: Process) -> float:
        return process.cpu_s - sum(thread.cpu_s for thread in process.threads)

    if processes and unseen_s >= max(BUSY * wall_s, BRIEF_S):
        threads_s = sum(map(in_threads_s, processes))
        what = "threads" if threads_s > unseen_s / 2 else "child processes"
        parent = max(
            processes, key=lambda p: in_threads_s(p) if what == "threads" else p.children_s
        )
        cost = f"They used {seconds(unseen_s)} of CPU ({percent(unseen_s, wall_s)} of a core)"
        site = f"{what} of {parent.name} ({parent.pid})"
        yield Candidate("brief_tasks", Place(site), cost, unseen_s, unseen_s)
