"""The findings in one process's CUDA calls. A site gets the one that says most about it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from synclab.profile.analysis.kinds import TIME_WEIGHT, Candidate, KindName
from synclab.profile.analysis.loops import loop_of, tuning_loops
from synclab.profile.analysis.sites import Site
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.recording.model import ByPhase, CallCounts
from synclab.profile.words import counted, percent, seconds

SMALL_WORK_NS = 1_000_000
SHORT_WAIT_NS = 100_000
LATE_NS = 20_000  # A wait that spins returns within a few microseconds.
LATE_SHARE = 0.1  # Of the work.
LARGE_COPY = 256 << 10
GAP_NS = 1000  # The GPU leaves about this much between two kernels, even in a graph.
SLEEPS = 0.85  # A wait with a smaller share of CPU has slept.
REPEATED = 3
CUPTI_NS = 200  # What a callback adds to the time between two calls.
OWN_LINE = 0.8  # The time beside a call is shared with the lines before and after it.
MARGIN = 1.15  # What the windows show is an estimate, and a bound must not fall short.
LINK_BYTES_PER_NS = 128  # PCIe 6 with 16 lanes, in one direction.


def at(
    site: Site, kind: KindName, cost: str, cpu_saved_s: float = 0, time_s: float = 0
) -> Candidate:
    cpu_s = site.total.cpu_ns / 1e9
    return Candidate(kind, site.place, cost, cpu_s, cpu_saved_s, time_s)


def spent(site: Site, verb: str = "waited") -> str:
    wall_s, cpu_s = site.total.wall_ns / 1e9, site.total.cpu_ns / 1e9
    calls = max(site.having(part.role).total.calls for part in site.parts)
    how_long = f"{seconds(wall_s)} in {counted(calls)}"
    return f"{site.cuda_calls[0]} {verb} {how_long}, with {seconds(cpu_s)} of CPU"


def host_s(site: Site) -> float:
    """Gives the most that the thread could gain if the line were gone."""
    calls = site.in_loop.calls
    beside_ns = max(site.in_loop.beside_ns - CUPTI_NS * calls, 0)
    return (site.in_loop.wall_ns - CUPTI_NS / 2 * calls + OWN_LINE * beside_ns) / 1e9


def beyond_link_s(copies: Site, usage: CudaUsage) -> float:
    """Gives the loop's time, less what these bytes need even from pinned memory."""
    gpus = len({work.device for window in usage.gpu.windows for work in window.work}) or 1
    crossing_ns = copies.in_loop.bytes / (gpus * LINK_BYTES_PER_NS)
    left_ns = float(usage.stages.loop_ended_ns - usage.cuda.looping - crossing_ns)
    return left_ns / 1e9 if left_ns > 0 else math.inf  # Then the link is faster, as Grace's is.


def copy_finding(site: Site, usage: CudaUsage) -> Candidate | None:
    traced, copies, saved_s = site.traced, site.having("async_copy"), usage.exec_saves_s(site)
    if not (count := copies.in_loop.calls):
        return None
    most_s = min(host_s(site), beyond_link_s(copies, usage))
    is_alone = len(copies.parts) == len(site.parts) and count >= REPEATED
    if not traced.calls and is_alone and copies.in_loop.wall_ns > SHORT_WAIT_NS * count:
        # No window saw it, but a copy from pinned memory would have returned at once.
        return at(site, "pageable_copy", spent(site, "blocked for"), saved_s, most_s)
    if traced.pageable <= traced.pinned:
        return None
    copying_s = site.per_traced_call(traced.copy_ns) * site.in_loop.calls / 1e9
    bound_s = min(MARGIN * ((site.idle_s or 0) + copying_s), most_s)
    # Where the program waits for the copy at once, as .item() does, pinning only makes it quicker.
    is_waited_for = traced.then_waited > traced.pageable / 2
    is_large = copies.in_loop.bytes / count >= LARGE_COPY
    if is_waited_for and not (is_large and TIME_WEIGHT * bound_s > saved_s):
        return None
    return at(site, "pageable_copy", spent(site, "blocked for"), saved_s, bound_s)


def wait_finding(site: Site, usage: CudaUsage) -> Candidate:
    traced, saved_s = site.traced, usage.exec_saves_s(site)
    calls, idle_s = site.in_loop.calls, site.idle_s or 0
    is_short = site.in_loop.wall_ns < SHORT_WAIT_NS * calls
    # Most of its calls followed no launch at all, or came long after the work had ended.
    is_repeat = sum(part.rounds for part in site.parts) < site.total.calls / 10
    found_idle = is_repeat or site.per_traced_call(traced.found_idle) >= 0.8
    if found_idle and is_short and not site.having("copy", "async_copy").parts:
        cost = f"{spent(site, 'took')}, with nothing to wait for"
        # Much of so short a call is CUPTI's, and how much is an estimate too.
        return at(site, "idle_wait", cost, 0, MARGIN * host_s(site))

    if is_short and not traced.calls:
        return at(site, "small_waits", spent(site), saved_s, host_s(site))

    work_ns = traced.work_ns / max(len(traced.late_ns), traced.calls / 2, 1)
    late_ns = median(traced.late_ns or [0])
    # A spinning wait that loses its core is late and takes little CPU too.
    may_sleep = usage.cuda.blocking_sync or usage.cuda.under_exec or site.having("event_sync").parts
    if may_sleep and site.total.cpu_ns < SLEEPS * site.total.wall_ns and late_ns > LATE_NS:
        late_s = site.per_traced_call(sum(traced.late_ns)) * calls / 1e9
        if late_s > idle_s / 3 and late_ns > LATE_SHARE * work_ns and not usage.cuda.under_exec:
            cost = f"{spent(site)}. Each returned about {seconds(late_ns / 1e9)} after its work"
            return at(site, "late_wake", cost, 0, min(MARGIN * idle_s, host_s(site)))
        idle_s = max(idle_s - late_s, 0)  # That is the price of the sleep, and worth it.

    bound_s = min(MARGIN * idle_s, host_s(site))
    if TIME_WEIGHT * bound_s > saved_s:
        is_small = work_ns < SMALL_WORK_NS and idle_s < SMALL_WORK_NS * calls / 1e9
        cost = f"{spent(site)}. The GPU then stood idle for about {seconds(idle_s)}"
        return at(site, "small_waits" if is_small else "no_overlap", cost, saved_s, bound_s)
    is_event = site.having("event_sync").total.cpu_ns > site.total.cpu_ns / 2
    kind: KindName = "spinning_event" if is_event and usage.cuda.blocking_sync else "spinning_wait"
    return at(site, kind, spent(site), saved_s, min(MARGIN * (site.idle_s or 0), host_s(site)))


def gathered(kind: KindName, sites: list[Site], usage: CudaUsage) -> Candidate:
    """Makes one finding for lines that are fixed together, such as an allocation and its free."""
    sites = sorted(sites, key=lambda site: -site.in_loop.wall_ns)
    blocked_s = sum(map(host_s, sites))
    stalled_ns = ByPhase.sum(part.stalled_ns for site in sites for part in site.parts)
    stalled_s = (stalled_ns.running + stalled_ns.traced) / 1e9
    cost = spent(sites[0], "took")
    if stalled_s > blocked_s / 4:
        kind, bound_s = "thread_stall", blocked_s  # No thread was held up for longer than that.
        cost += f". Other threads' launches waited {seconds(stalled_s)} meanwhile"
    elif all(site.idle_s is None for site in sites):
        bound_s = blocked_s
    else:
        beside_s = blocked_s - sum(site.in_loop.wall_ns for site in sites) / 1e9
        bound_s = min(sum(site.idle_s or 0 for site in sites) + beside_s, blocked_s)
    finding = at(sites[0], kind, cost, sum(map(usage.exec_saves_s, sites)), MARGIN * bound_s)
    others = (site.place.site for site in sites if site.place.site != finding.place.site)
    finding.also = list(dict.fromkeys(others))
    return finding


def memory_findings(usage: CudaUsage) -> Iterator[Candidate]:
    in_loop = [s for s in usage.doing("memory", "load") if s.ran_after(usage.stages.loop_began_ns)]
    loads = [site for site in in_loop if site.does == "load" and site.in_loop.calls]
    repeated = [s for s in in_loop if s.does == "memory" and s.in_loop.calls >= REPEATED]
    for site in usage.doing("memory"):
        if site not in repeated:
            yield at(site, "spinning_wait", spent(site), usage.exec_saves_s(site))
    if repeated:
        yield gathered("allocation_waits", repeated, usage)
    if loads:
        yield gathered("module_load", loads, usage)


def launch_findings(usage: CudaUsage) -> Iterator[Candidate]:
    gpu, busiest = usage.gpu, usage.busiest_launch()
    for site in filter(usage.is_full_queue, usage.doing("slow_launch")):
        yield at(site, "full_queue", spent(site), usage.exec_saves_s(site))
    if not busiest:
        return
    if (spun_s := usage.short_spins_s()) and not usage.cuda.under_exec:
        finding = at(
            busiest, "full_queue", f"Launches waited about {seconds(spun_s)} for room", spun_s
        )
        finding.cpu_s = spun_s
        yield finding

    # A launch's cost is taken from outside the windows, since tracing adds to it.
    launches = usage.launches.running
    threads = [thread for thread in usage.cuda.threads if thread.launches.running]
    graphs = sum(site.traced.calls for site in usage.sites if site.having("graph").parts)
    if launches and gpu.launches > 2 * graphs:  # A graph's launch is mostly CUPTI's cost.
        launching_ns = sum(t.launch_ns.running + t.between_ns.running for t in threads)
        host_ns, work_ns = launching_ns / launches - CUPTI_NS, gpu.busy_ns / gpu.launches
        starved = gpu.share(gpu.starved_ns)
        count = launches + usage.launches.traced
        bound_s = min(MARGIN * starved * usage.stages.loop_s, (host_ns - work_ns) * count / 1e9)
        if host_ns > work_ns + 2 * GAP_NS or (host_ns > work_ns + GAP_NS and work_ns < 2 * GAP_NS):
            cost = (
                f"{counted(count, 'launch')} took the host {seconds(host_ns / 1e9)} each, for "
                f"about {seconds(work_ns / 1e9)} of work on the GPU"
            )
            finding = at(busiest, "launch_bound", cost, 0, bound_s)
            finding.cpu_s = host_ns * count / 1e9
            yield finding

    tying = max(usage.sites, key=lambda site: site.traced.on_default_stream)
    if tying.traced.on_default_stream:
        share = gpu.share(gpu.serialised_ns)
        cost = f"This work is in the default stream, and costs about {percent(share)} of the time"
        yield at(tying, "default_stream", cost, 0, MARGIN * share * usage.stages.loop_s)


def without_tuning(usage: CudaUsage) -> CudaUsage:
    """An autotuner has to wait for each kernel that it times, and its calls are not the user's."""
    tuning, began_ns = tuning_loops(usage.cuda), usage.stages.loop_began_ns

    def is_programs(part: CallCounts) -> bool:
        loop = loop_of(part)
        return loop.began_ns >= began_ns or not loop.lies_in(tuning)

    sites = (replace(site, parts=list(filter(is_programs, site.parts))) for site in usage.sites)
    return replace(usage, sites=[site for site in sites if site.parts])


def cuda_findings(usage: CudaUsage) -> Iterator[Candidate]:
    usage = without_tuning(usage)
    for site in usage.doing("wait"):
        if site.total.calls > site.having("query").total.calls:  # One query is no wait.
            yield copy_finding(site, usage) or wait_finding(site, usage)
    for site in usage.doing("polling"):
        cpu_s = site.total.cpu_ns / 1e9
        yield at(site, "query_loop", spent(site, "polled for"), cpu_s)
    yield from memory_findings(usage)
    yield from launch_findings(usage)
