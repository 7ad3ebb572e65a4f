"""The findings in one process's CUDA calls, other than its waits."""

from collections.abc import Iterator
from dataclasses import replace

from synclab.console import counted
from synclab.profile.analysis.evidence import at, at_place, how_often, in_a_step, spent, together
from synclab.profile.analysis.kinds import Candidate, KindName
from synclab.profile.analysis.model import Activity
from synclab.profile.analysis.streaks import FEW
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.analysis.wait_findings import held_ns
from synclab.profile.recording.model import CallCounts
from synclab.profile.words import seconds

# What the driver answers once a kernel could not run, or has failed.
FAILURES = {
    209: "the program has no code for this GPU",
    218: "its PTX is invalid",
    222: "its PTX is too new for this driver",
    700: "an illegal address",
    701: "too many resources for a launch",
    702: "a kernel timed out",
    710: "an assert in a kernel",
    714: "a stack error in a kernel",
    715: "an illegal instruction",
    716: "a misaligned address",
    717: "an invalid address space",
    718: "an invalid program counter",
    719: "a kernel failed",
    720: "too many blocks for a cooperative launch",
}
INVALID_VALUE = 1
GATHERED: dict[Activity, KindName] = {"memory": "allocation_waits", "load": "module_load"}


def is_failure(part: CallCounts, usage: CudaUsage) -> bool:
    """A library such as NCCL looks up kernels that may not exist, and goes on without them."""
    is_lookup = part.role in ("mark", "load") and (usage.cuda.python or not part.place.is_users)
    is_refused = (part.error, part.role) == (INVALID_VALUE, "launch")
    return bool(part.calls.total) and not is_lookup and (part.error in FAILURES or is_refused)


def failure_findings(usage: CudaUsage) -> Iterator[Candidate]:
    """A kernel's error makes every later call fail too, so only the first is the finding."""
    parts = ((part, site) for site in usage.doing("failure") for part in site.parts)
    failed = [(part, site) for part, site in parts if is_failure(part, usage)]
    if failed:
        part, site = min(failed, key=lambda each: each[0].first_call)
        why = FAILURES.get(part.error, "an invalid size of block, grid or shared memory")
        calls = counted(sum(part.calls.total for part, _ in failed))
        cost = f"The driver gave error {part.error}: {why}. In all, {calls} failed"
        yield at(site, usage, "failed_kernel", cost)


def memory_findings(usage: CudaUsage) -> Iterator[Candidate]:
    """The GPU gains what it stood idle during them. What soon ends is start-up."""
    for does, kind in GATHERED.items():
        sites = [site for site in usage.in_steps(does) if site.in_steps.calls >= FEW]
        if not any(usage.steps.comes_round(part) for site in sites for part in site.parts):
            continue
        sites.sort(key=lambda site: -site.in_steps.wall_ns)
        cost, blocked_ns = spent(sites[0], usage, "takes"), sum(map(held_ns, sites))
        stalled_ns = sum(usage.steps.sum(part.stalled_ns) for site in sites for part in site.parts)
        idle_ns = sum(usage.idle_in[site] for site in sites)
        if does == "load" and (compiling := [p for p in usage.in_steps("pause") if p.is_compiling]):
            compiling_ns = sum(usage.idle_in[pause] for pause in compiling)
            blocked_ns, idle_ns = blocked_ns + compiling_ns, idle_ns + compiling_ns
            if compiling_ns > blocked_ns / 2:
                longest = max(compiling, key=lambda p: (p.place.is_users, usage.idle_in[p]))
                sites.sort(key=lambda site: site.place != longest.place)
                cost = (
                    f"The GPU stands idle for {in_a_step(compiling_ns, usage)} a step while "
                    "kernels are made, before they are loaded"
                )
        if stalled_ns > idle_ns / 2:
            cost += f". Other threads' launches wait {in_a_step(stalled_ns, usage)} meanwhile"
            yield together(sites, usage, "thread_stall", cost, min(blocked_ns, usage.idle_ns))
        else:  # A free also waits, so the launches after it start on an empty GPU.
            after_ns = usage.account["launching"] if not usage.in_steps("wait") else 0
            yield together(sites, usage, kind, cost, min(blocked_ns, idle_ns + after_ns))
    for site in usage.doing("memory"):
        if site.in_steps.calls < FEW and usage.is_after_start_up(site):
            yield at(site, usage, "spinning_wait", spent(site, usage))


def launch_findings(usage: CudaUsage) -> Iterator[Candidate]:
    for site in filter(usage.is_full_queue, usage.doing("slow_launch")):
        if usage.is_after_start_up(site):
            yield at(site, usage, "full_queue", spent(site, usage))
    if not (busiest := usage.busiest_launch()):
        return
    if spun_s := usage.short_spins_s():
        found = at(
            busiest, usage, "full_queue", f"Launches waited about {seconds(spun_s)} for room"
        )
        found.cpu_s = found.saves_cpu_s = spun_s
        yield found

    # Even with no wait, the GPU stands idle for as long as launching takes beyond its work.
    graphs = sum(site.traced.calls for site in usage.sites if site.having("graph").parts)
    launches = usage.steps.queued * usage.steps.count
    if usage.launches.in_steps and launches and usage.gpu.launches > 2 * graphs:
        each_ns = usage.steps.untraced(usage.host_work_ns, usage.launches) / usage.launches.in_steps
        host_ns = min(each_ns * launches, usage.steps.loop_ns)
        cost = (
            f"The host takes {in_a_step(host_ns, usage)} a step for "
            f"{how_often(launches, usage, 'launch')}, and the GPU "
            f"{in_a_step(usage.work_ns, usage)} for their work"
        )
        saves_ns = min(host_ns - usage.work_ns, usage.account["launching"])
        found = at_place(busiest.place, usage, "launch_bound", cost, saves_ns)
        found.place = replace(found.place, beneath="", called="", inside=())  # No call is at fault.
        found.cpu_s = host_ns / 1e9
        yield found

    # At best, the streams would take only as long as the busiest of them.
    tying = max(usage.sites, key=lambda site: site.traced.on_default_stream)
    if tying.traced.on_default_stream and usage.steps.count:
        saves_ns = min(usage.over_steps(usage.gpu.serialised_ns), usage.steps.loop_ns)
        cost = "This work is in the default stream, so the other streams take turns around it"
        yield at(tying, usage, "default_stream", cost, saves_ns)


def cuda_findings(usage: CudaUsage) -> Iterator[Candidate]:
    yield from failure_findings(usage)
    for site in usage.doing("polling"):
        wall_s, cpu_s = site.total.wall_ns / 1e9, site.total.cpu_ns / 1e9
        cost = (
            f"In the whole run, {site.cuda_calls[0]} polled for {seconds(wall_s)} in "
            f"{counted(site.total.calls)}, with {seconds(cpu_s)} of CPU"
        )
        found = at(site, usage, "query_loop", cost)
        found.saves_cpu_s = cpu_s
        yield found
    yield from memory_findings(usage)
    yield from launch_findings(usage)
