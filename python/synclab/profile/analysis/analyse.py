"""From a recording to a profile."""

from synclab.profile.analysis import accounts
from synclab.profile.analysis.cuda_findings import cuda_findings
from synclab.profile.analysis.host_findings import brief_findings, quota_findings, thread_findings
from synclab.profile.analysis.kinds import Candidate
from synclab.profile.analysis.loops import loop_began_ns
from synclab.profile.analysis.model import (
    FORMAT,
    Profile,
    ProfileProcess,
    ProfileSite,
    ProfileThread,
    TimelineWindow,
)
from synclab.profile.analysis.notes import notes_on
from synclab.profile.analysis.ranking import merged_findings, reported
from synclab.profile.analysis.site_table import merged_sites, sites_in
from synclab.profile.analysis.sites import sites_of
from synclab.profile.analysis.stages import Stages, launches_of, stages_of
from synclab.profile.analysis.timeline import MAX_WINDOWS, windows_of
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.analysis.windows import read_windows
from synclab.profile.recording.model import Recording

MAX_SITES = 200
MAX_THREADS = 200


def span_of(recording: Recording, stages: list[Stages]) -> float:
    """Gives the seconds from the first launch to the exit."""
    launching = filter(None, map(launches_of, recording.processes))
    first_ns = min((cuda.first_launch for cuda in launching), default=0)
    ended_ns = recording.ended_ns
    exits = (max(s.loop_ended_ns, ended_ns - 1e9 * s.exit_s) for s in stages if s.loop_s)
    return max(max(exits, default=ended_ns) - max(first_ns, recording.began_ns), 1e3) / 1e9


def analyse(recording: Recording) -> Profile:
    began_ns = recording.began_ns
    wall_s = max((recording.ended_ns - began_ns) / 1e9, 1e-6)
    processes = sorted(recording.processes, key=lambda process: -process.cpu_s)
    first_loop_ns = min(map(loop_began_ns, filter(None, map(launches_of, processes))), default=0)
    stages = [stages_of(process, recording, first_loop_ns) for process in processes]
    span_s = span_of(recording, stages)

    threads: list[ProfileThread] = []
    sites: list[ProfileSite] = []
    timeline: list[TimelineWindow] = []
    candidates: list[list[Candidate]] = []
    usages: list[CudaUsage] = []
    for process, its_stages in zip(processes, stages, strict=True):
        cuda, in_launches_s = process.cuda, accounts.InLaunches()
        if cuda and not cuda.cupti:
            each = sites_of(cuda)
            gpu = read_windows(cuda, each, began_ns, its_stages.loop_began_ns)
            usages.append(usage := CudaUsage(cuda, list(dict.fromkeys(each)), gpu, its_stages))
            candidates.append(list(cuda_findings(usage)))
            sites += sites_in(usage)
            timeline += windows_of(process, usage, each, began_ns)
            queue_s = sum(found.cpu_s for found in candidates[-1] if found.kind == "full_queue")
            in_launches_s = accounts.InLaunches(queue_s, usage.graph_overhead_s())
        threads += accounts.threads_of(process, in_launches_s, its_stages)
    threads.sort(key=lambda thread: -thread.cpu_s)
    candidates.append(list(thread_findings(processes, threads, span_s)))
    candidates.append(list(quota_findings(recording.quota, threads, wall_s)))

    cpu_s = max(recording.cpu_s, sum(thread.cpu_s for thread in threads))
    parts = accounts.totals(threads, cpu_s)
    if first_loop_ns >= began_ns:  # Such as the compilers that a framework runs.
        early = [s for when_ns, s in recording.unseen_history if when_ns >= first_loop_ns]
        early_s = min(max((early or [parts["unseen"]])[0], 0), parts["unseen"])
        parts["start_up"], parts["unseen"] = parts["start_up"] + early_s, parts["unseen"] - early_s
    candidates.append(list(brief_findings(processes, parts["unseen"], wall_s)))
    findings = merged_findings(candidates, [usage.stages for usage in usages])
    # A server may be idle most of the time, and what counts is the time in which it is not.
    asleep_ns = sum(s.total.wall_ns - s.total.cpu_ns for usage in usages for s in usage.sites)
    active_s = cpu_s - parts["start_up"] - parts["exit"] + max(asleep_ns, 0) / 1e9
    traced_ns = sum(usage.gpu.span_ns for usage in usages)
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
            sum(map(usage.exec_saves_s, usage.sites))
            + usage.short_spins_s() * (not usage.cuda.under_exec)
            for usage in usages
        ),
        uses_cuda=bool(usages),
        since_first_launch_s=span_s,
        gpu_busy=sum(usage.gpu.busy_ns for usage in usages) / traced_ns if traced_ns else None,
        traced_s=traced_ns / 1e9,
        own_time_s=max((usage.own_time_s() for usage in usages), default=0),
        own_cpu_s=parts["profiler"] + recording.sampling_cpu_s,
        notes=[*recording.notes, *notes_on(recording)],
        findings=list(reported(findings, span_s, active_s)),
        sites=merged_sites(sites)[:MAX_SITES],
        processes=[ProfileProcess(p.pid, p.name, p.cpu_s) for p in processes],
        threads=threads[:MAX_THREADS],
        timeline=timeline[:MAX_WINDOWS],
    )
