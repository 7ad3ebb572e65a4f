"""The findings that are not CUDA's doing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from synclab.console import counted
from synclab.profile.analysis.kinds import KINDS, Candidate, KindName
from synclab.profile.analysis.model import ProfileThread
from synclab.profile.analysis.stages import outside_at
from synclab.profile.analysis.steps import Stretch
from synclab.profile.recording.model import Process, Recording, Throttling
from synclab.profile.words import percent, seconds
from synclab.stacks.frames import Place

BUSY = 0.15  # Of a core. A thread that uses less outside CUDA is no finding.
BRIEF_S = 0.5  # Less may be only the last moments of threads that were seen.
HALVES_DIFFER = 4  # The whole run counts for so many times its quieter half, at most.
POOL = 3  # Threads.
MANY_SLEEPS = 2000  # In a second of CPU.
LOADERS = ("pt_data_worker", "pt_data_pin", "tf_data")  # The names of their threads.
POOL_SETTINGS = {
    "OpenMP": "OpenMP's, try OMP_WAIT_POLICY=PASSIVE or OMP_NUM_THREADS=1",
    "OpenBLAS": "OpenBLAS's, try OPENBLAS_NUM_THREADS=1",
}


class Worker(NamedTuple):
    """A thread that keeps using CPU outside CUDA after the start-up."""

    thread: ProfileThread
    process: Process
    cores: float
    place: Place | None  # The Python line that it mostly ran on.
    loads_data: bool

    @property
    def label(self) -> str:
        return self.thread.label


def steady_part(first_s: float, middle_s: float, last_s: float) -> float:
    """CPU that is used in only one half of the run, as a compiler's is, is for something once."""
    return min(last_s - first_s, HALVES_DIFFER * min(middle_s - first_s, last_s - middle_s))


def workers_in(
    process: Process, threads: list[ProfileThread], run: Stretch, until_ns: int
) -> Iterator[Worker]:
    at = [outside_at(process, ns) for ns in (run.begin, (run.begin + until_ns) // 2, until_ns)]
    run_s = max(run.end - run.begin, 1) / 1e9
    for thread in threads:
        cpu_s = thread.outside_s + thread.parts.get("unknown", 0)
        if process.history:
            first, middle, last = (min(each.get(thread.tid, 0), thread.cpu_s) for each in at)
            cpu_s = min(cpu_s, steady_part(first, middle, last))
        if cpu_s > run_s / 100:
            stacks = [
                process.stacks[sample.stack]
                for sample in process.samples
                if sample.tid == thread.tid and sample.is_running and sample.when_ns > run.begin
            ]
            lines = Counter(stack.place.site for stack in stacks).most_common(1)
            place = next((s.place for s in stacks if s.place.site == lines[0][0]), None)
            in_loader = sum(bool(stack.asks_loader) for stack in stacks) > len(stacks) / 2
            loads_data = in_loader or thread.name.startswith(LOADERS)
            yield Worker(thread, process, cpu_s / run_s, place, loads_data)


def kind_of(thread: ProfileThread) -> tuple[KindName, str]:
    """Gives the kind of a busy thread, and the evidence for that in words."""
    cpu_s = thread.cpu_s
    if thread.outside_s > cpu_s / 2 and thread.sleeps > MANY_SLEEPS * cpu_s:
        return "polling_thread", f", and woke {counted(thread.sleeps, 'time')}"
    if thread.outside_s > cpu_s / 2 and thread.system_s > cpu_s / 3:
        return "polling_thread", f", {percent(thread.system_s, cpu_s)} of it in the kernel"
    return "busy_thread", ""


def pool_fix(first: Worker) -> str:
    """A thread that runs Python belongs to no library's pool."""
    settings = [POOL_SETTINGS[name] for name in first.process.libraries if not first.place]
    return " ".join([KINDS["thread_pool"].fix, *(f"If they are {each}." for each in settings)])


def thread_findings(workers: list[Worker], run_s: float) -> Iterator[Candidate]:
    """Threads of one name make one finding, and so do the main threads of a job's workers.

    A loader's work is meant, and matters only if the GPU waits for it."""
    groups = defaultdict(list)
    for worker in sorted(workers, key=lambda worker: -worker.cores):
        if not worker.loads_data:
            thread = worker.thread
            groups[thread.tid == thread.pid, re.sub(r"\d+", "", thread.name)].append(worker)
    for (are_main, _), group in groups.items():
        for members in [group] if len(group) >= POOL else [[worker] for worker in group]:
            first, cores = members[0], sum(worker.cores for worker in members)
            site, who, fix, (kind, evidence) = first.label, "It", "", kind_of(first.thread)
            if len(members) > 1:
                site, who = f"{site} and {len(members) - 1} like it", "They"
                kind, evidence = "busy_thread" if are_main else "thread_pool", ""
            if "unknown" in first.thread.parts:
                kind, evidence = "maybe_cuda", ""
            elif kind == "thread_pool":
                fix = pool_fix(first)
            elif first.place:
                fix = "If that is not work that you meant, do less there, or sleep between looks."
            if place := first.place:
                evidence += f", mostly at {place.site}" + f" ({place.source})" * bool(place.source)
            cpu_s = cores * run_s
            cost = f"{who} used {seconds(cpu_s)} of CPU ({percent(cores)} of a core){evidence}"
            if cores >= BUSY:
                yield Candidate(kind, Place(site), cost, fix, cpu_s, cpu_s)


def quota_findings(
    quota: Throttling | None, threads: list[ProfileThread], wall_s: float
) -> Iterator[Candidate]:
    if quota and quota.throttled_s > 0 and threads:
        stopped_s = min(quota.throttled_s, wall_s)
        cost = (
            f"Its control group may use {quota.cores:g} cores, and was stopped for up to "
            f"{seconds(stopped_s)}. This thread used the most"
        )
        yield Candidate(
            "cpu_quota", Place(threads[0].label), cost, saves_time_s=stopped_s, at_most_s=stopped_s
        )


def brief_findings(recording: Recording, unseen_s: float, run: Stretch) -> Iterator[Candidate]:
    processes, wall_s = recording.processes, max(run.end - run.begin, 1) / 1e9
    if history := recording.unseen_history:
        times_ns = run.begin, sum(run) // 2, run.end
        at = [next((s for ns, s in history if ns >= each), history[-1].cpu_s) for each in times_ns]
        unseen_s = min(unseen_s, steady_part(*at))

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
        yield Candidate("brief_tasks", Place(site), cost, "", unseen_s, unseen_s)
