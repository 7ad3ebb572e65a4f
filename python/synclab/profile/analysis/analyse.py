"""From a recording to a profile."""

from collections.abc import Callable

from synclab.profile.analysis import accounts
from synclab.profile.analysis.cuda_findings import cuda_findings
from synclab.profile.analysis.host_findings import (
    Worker,
    brief_findings,
    quota_findings,
    thread_findings,
    workers_in,
)
from synclab.profile.analysis.kinds import Candidate
from synclab.profile.analysis.model import (
    FORMAT,
    Profile,
    ProfileProcess,
    ProfileStep,
    ProfileThread,
)
from synclab.profile.analysis.notes import notes_on
from synclab.profile.analysis.pause_findings import idle_by_line, pause_findings
from synclab.profile.analysis.ranking import merged_findings, reported, side_by_side
from synclab.profile.analysis.site_table import merged_sites, sites_in
from synclab.profile.analysis.sleeps import launching_threads
from synclab.profile.analysis.stages import Stages, stages_of
from synclab.profile.analysis.steps import Stretch
from synclab.profile.analysis.timeline import MAX_WINDOWS, windows_of
from synclab.profile.analysis.usage import CudaUsage, usage_of
from synclab.profile.analysis.wait_findings import wait_findings, waits_in_steps
from synclab.profile.recording.model import Process, Recording
from synclab.stacks.frames import Place

MAX_SITES = 200
MAX_THREADS = 200


def exit_began_ns(recording: Recording, stages: list[Stages]) -> int:
    """An exit makes calls too, such as frees, so it may begin once the steps have ended."""
    ended_ns = recording.ended_ns
    exits = (max(s.steps_ended_ns, ended_ns - int(1e9 * s.exit_s)) for s in stages if s.loop_s)
    return max(exits, default=ended_ns)


def threads_in(process: Process, usage: CudaUsage | None, stages: Stages) -> list[ProfileThread]:
    in_launches_s = accounts.InLaunches()
    if usage:
        full = filter(usage.is_full_queue, usage.doing("slow_launch"))
        queue_s = sum(site.total.cpu_ns for site in full) / 1e9 + usage.short_spins_s()
        in_launches_s = accounts.InLaunches(queue_s, usage.graph_overhead_s())
    return list(accounts.threads_of(process, in_launches_s, stages))


def is_in_step(thread: ProfileThread, usage: CudaUsage | None, run: Stretch) -> bool:
    """The work of a thread that feeds the GPU is in the step's account, if steps fill the run."""
    if not usage or usage.steps.loop_ns < (run.end - run.begin) / 4:
        return False
    return thread.tid in launching_threads(usage.process)


def judged_until_ns(usage: CudaUsage | None, steps_ended_ns: int, run: Stretch) -> int:
    """CPU after the steps may be a compiler's: in a process of its own, or before a late load."""
    if usage and usage.has_worked:
        loaded_ns = max((site.last_call for site in usage.cuda.sites if site.is_load), default=0)
        if loaded_ns < (steps_ended_ns + run.end) / 2:
            return run.end
    return min(steps_ended_ns, run.end)


def step_of(usage: CudaUsage) -> ProfileStep:
    steps, asleep = usage.steps, idle_by_line(usage, "asleep")
    parts = usage.account if usage.gpu.queued else {}
    return ProfileStep(
        pid=usage.process.pid,
        site=usage.each[steps.marker].place.site if steps.marker >= 0 else "",
        count=round(steps.count),
        time_s=steps.step_ns / 1e9,
        parts_s={part: part_ns / steps.count / 1e9 for part, part_ns in parts.items()},
        sleeps_at=asleep[0][0].site if asleep else "",
    )


def cpu_parts(threads: list[ProfileThread], recording: Recording, run: Stretch) -> accounts.Parts:
    cpu_s = max(recording.cpu_s, sum(thread.cpu_s for thread in threads))
    parts = accounts.totals(threads, cpu_s)
    if run.begin > recording.began_ns:  # Such as the compilers that a framework runs.
        early = [s for when_ns, s in recording.unseen_history if when_ns >= run.begin]
        early_s = min(max((early or [parts["unseen"]])[0], 0), parts["unseen"])
        parts["start_up"], parts["unseen"] = parts["start_up"] + early_s, parts["unseen"] - early_s
    return parts


def busy_share(usages: list[CudaUsage]) -> float | None:
    """With no steps, it is that of the windows."""
    traced = [usage for usage in usages if usage.gpu.queued]
    if loops_ns := sum(usage.steps.loop_ns for usage in traced):
        return sum(usage.work_ns for usage in traced) / loops_ns
    span_ns = sum(usage.gpu.span_ns for usage in traced)
    return sum(usage.gpu.busy_ns for usage in traced) / span_ns if span_ns else None


def analyse(
    recording: Recording,
    accepts: Callable[[Place], bool] = lambda _: False,
    lists_waits: bool = False,
) -> Profile:
    began_ns = recording.began_ns
    wall_s = max((recording.ended_ns - began_ns) / 1e9, 1e-6)
    processes = sorted(recording.processes, key=lambda process: -process.cpu_s)
    each = [usage_of(process, recording) for process in processes]
    usages = list(filter(None, each))
    working = [usage for usage in usages if usage.has_worked]
    loop_began_ns = min((usage.steps.stretches[0].begin for usage in working), default=began_ns)
    stages = [
        stages_of(process, it.steps if it and it.has_worked else None, recording, loop_began_ns)
        for process, it in zip(processes, each, strict=True)
    ]
    run = Stretch(loop_began_ns, exit_began_ns(recording, stages))
    first_ns = min((usage.cuda.first_launch or run.begin for usage in working), default=0)
    span_s, run_s = (max(run.end - ns, 1e3) / 1e9 for ns in (max(first_ns, began_ns), run.begin))

    stepping = [usage for usage in usages if usage.steps.count]
    steps_ended_ns = max((each.steps_ended_ns for each in stages), default=0)
    threads: list[ProfileThread] = []
    workers: list[Worker] = []
    for process, usage, its_stages in zip(processes, each, stages, strict=True):
        threads += (its_threads := threads_in(process, usage, its_stages))
        others = [thread for thread in its_threads if not is_in_step(thread, usage, run)]
        until_ns = judged_until_ns(usage, steps_ended_ns, run) if stepping else run.end
        workers += workers_in(process, others, run, until_ns)
    threads.sort(key=lambda thread: -thread.cpu_s)
    parts = cpu_parts(threads, recording, run)
    cpu_s = sum(parts.values())

    candidates: list[list[Candidate]] = [
        [*wait_findings(u), *cuda_findings(u), *pause_findings(u, workers)] if u else []
        for u in each
    ]
    candidates += [list(waits_in_steps(usage)) for usage in usages if lists_waits]
    candidates.append(list(thread_findings(workers, run_s)))
    candidates.append(list(quota_findings(recording.quota, threads, wall_s)))
    candidates.append(list(brief_findings(recording, parts["unseen"], run)))
    findings = merged_findings(candidates, stages)
    known = [found for found in findings if found.is_accepted(accepts)]

    # A server may be idle most of the time, and what counts is the time in which it is not.
    main = max(stepping, key=lambda usage: usage.steps.loop_ns, default=None)
    active_s = max(run_s - main.account["asleep"] / 1e9, 0) if main else min(run_s, cpu_s)
    awake_ns = sum(usage.steps.loop_ns - usage.account["asleep"] for usage in stepping)
    times_s = awake_ns / 1e9 / side_by_side(stages), active_s, span_s
    timeline = [window for usage in usages for window in windows_of(usage, began_ns)]
    return Profile(
        format=FORMAT,
        generator="synclab profile",
        name=recording.name,
        date=recording.date,
        state=recording.state,
        skipped_s=recording.skipped_s,
        wall_s=wall_s,
        cpu_s=cpu_s,
        cuda_wait_cpu_s=parts["waiting"],
        cpu_parts_s=parts,
        exec_saves_cpu_s=sum(
            sum(map(usage.exec_saves_s, usage.sites)) + usage.short_spins_s() for usage in usages
        ),
        uses_cuda=bool(usages),
        since_first_launch_s=span_s,
        gpu_busy=busy_share(usages),
        traced_s=sum(usage.gpu.span_ns for usage in usages) / 1e9,
        own_time_s=max((usage.own_time_s() for usage in usages), default=0),
        own_cpu_s=parts["profiler"] + recording.sampling_cpu_s,
        notes=[*recording.notes, *notes_on(recording)],
        findings=list(reported([f for f in findings if f not in known], *times_s)),
        sites=merged_sites([site for usage in usages for site in sites_in(usage)])[:MAX_SITES],
        processes=[ProfileProcess(p.pid, p.name, p.cpu_s) for p in processes],
        threads=threads[:MAX_THREADS],
        timeline=timeline[:MAX_WINDOWS],
        step=step_of(main) if main else None,
        accepted=list(reported(known, *times_s)),
        is_capture_range=recording.is_capture_range,
        sees_steps=True,
    )
