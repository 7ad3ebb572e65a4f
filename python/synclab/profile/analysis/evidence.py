"""What a rule has found in a process's step, and the words for its figures."""

from synclab.console import counted
from synclab.profile.analysis.fixes import fix_for
from synclab.profile.analysis.kinds import Candidate, KindName
from synclab.profile.analysis.sites import Site
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.words import number, seconds
from synclab.stacks.frames import Place

MARGIN = 1.5  # On a bound, since the GPU's idle time differs from one run to the next.


def in_a_step(total_ns: float, usage: CudaUsage) -> str:
    return seconds(total_ns / usage.steps.count / 1e9)


def how_often(calls: float, usage: CudaUsage, noun: str = "call") -> str:
    each = calls / usage.steps.count
    if round(1 / each) > 1:
        return f"1 {noun} in {round(1 / each):,} steps"
    return counted(each, noun) if abs(each - round(each)) < each / 10 else f"{number(each)} {noun}s"


def spent(site: Site, usage: CudaUsage, verb: str = "waits") -> str:
    """Of a line that is in no step, it gives the whole run's figures."""
    call, sums = site.cuda_calls[0], site.in_steps
    if sums.wall_ns < site.total.wall_ns / 2 or not sums.calls:
        calls = counted(max(site.having(part.role).total.calls for part in site.parts))
        wall, cpu = seconds(site.total.wall_ns / 1e9), seconds(site.total.cpu_ns / 1e9)
        return f"In the whole run, {call} {verb} {wall} in {calls}, with {cpu} of CPU"
    wall, cpu = in_a_step(sums.wall_ns, usage), in_a_step(sums.cpu_ns, usage)
    return f"{call} {verb} {wall} a step, in {how_often(site.visits, usage)}, with {cpu} of CPU"


def at_place(
    place: Place, usage: CudaUsage, kind: KindName, cost: str, saves_ns: float
) -> Candidate:
    """No fix makes a step shorter than its long kernels, unless it lets them overlap."""
    steps = usage.steps
    kernels_ns = usage.over_steps(usage.gpu.long_kernels_ns) * (kind != "default_stream")
    took_ns = max(steps.loop_ns, sum(end - begin for begin, end in steps.stretches))
    found = Candidate(kind, place, cost, fix_for(kind, place, usage.process.frameworks))
    if saves_ns > 0 and steps.count:
        found.saves_time_s, found.steps = saves_ns / 1e9, steps.count
        found.at_most_s = max(min(MARGIN * (took_ns - kernels_ns), took_ns), saves_ns) / 1e9
    return found


def at(site: Site, usage: CudaUsage, kind: KindName, cost: str, saves_ns: float = 0) -> Candidate:
    found = at_place(site.place, usage, kind, cost, saves_ns)
    found.cpu_s, found.saves_cpu_s = site.total.cpu_ns / 1e9, usage.exec_saves_s(site)
    return found


def together(
    sites: list[Site], usage: CudaUsage, kind: KindName, cost: str, saves_ns: float
) -> Candidate:
    """Makes one finding for lines that are fixed together, such as an allocation and its free."""
    found = at(sites[0], usage, kind, cost, saves_ns)
    found.cpu_s = sum(site.total.cpu_ns for site in sites) / 1e9
    found.saves_cpu_s = sum(map(usage.exec_saves_s, sites))
    found.also = list(dict.fromkeys(site.place for site in sites if site.place != found.place))
    return found
