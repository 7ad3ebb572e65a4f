"""The findings in one process's CUDA calls. A site gets the one that says most about it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

from synclab.profile.kinds import TIME_WEIGHT, Finding
from synclab.profile.ledger import RUNNING, START_UP, TRACED, Row
from synclab.profile.loops import life_of, tuning_loops
from synclab.profile.prediction import saved_by_exec_s
from synclab.profile.sites import LAUNCH, LOAD, MEMORY, POLLING, SLOW_LAUNCH, WAIT, Site
from synclab.profile.stages import Stages
from synclab.profile.windows import Gpu
from synclab.profile.words import counted, percent, seconds

SMALL_WORK_NS = 1_000_000
SHORT_WAIT_NS = 100_000
LATE_NS = 20_000  # A wait that spins returns within a few microseconds.
LATE_SHARE = 0.1  # Of the work.
LARGE_COPY = 256 << 10
QUICK_LAUNCH_NS, GRAPH_LAUNCH_NS = 6000, 10_000
GAP_NS = 1000  # The GPU leaves about this much between two kernels, even in a graph.
SLEEPS = 0.85  # A wait with a smaller share of CPU has slept.
REPEATED = 3
CUPTI_NS = 200  # What a callback adds to the time between two calls.
OWN_LINE = 0.8  # The time beside a call is shared with the lines before and after it.
MARGIN = 1.15  # What the windows show is an estimate, and a bound must not fall short.
LINK_BYTES_PER_NS = 128  # PCIe 6 with 16 lanes, in one direction.


@dataclass
class Study:
    cuda: Row
    sites: list[Site]
    gpu: Gpu
    stages: Stages

    def doing(self, *what: str) -> list[Site]:
        return [site for site in self.sites if site.does in what]

    def of_threads(self, key: str, *phases: int) -> int:
        return sum(thread[key][phase] for thread in self.cuda["threads"] for phase in phases)

    @cached_property
    def own_work_ns(self) -> float:
        phases = (START_UP, RUNNING, TRACED)
        work_ns = self.of_threads("launch_ns", *phases) + self.of_threads("between_ns", *phases)
        return work_ns / max(int(self.cuda["rounds"]), 1)

    def is_full_queue(self, site: Site) -> bool:
        if site.having("graph").parts:  # CUPTI slows their launches, and a queue holds few.
            mean_ns = site.total("wall_ns", [RUNNING]) / max(site.total("calls", [RUNNING]), 1)
            step_ns = self.gpu.busy_ns / max(self.gpu.launches, 1)
            return self.gpu.share(self.gpu.busy_ns) > 0.85 and mean_ns > step_ns / 2 > 0
        if site.seen.calls:
            return site.share_of_calls(site.seen.queue_was_full) >= 0.5
        return self.gpu.behind_full_queue > self.gpu.launches / 4

    def exec_saves_s(self, site: Site) -> float:
        if self.cuda["under_exec"] or (site.does == SLOW_LAUNCH and not self.is_full_queue(site)):
            return 0
        return saved_by_exec_s(site, self.own_work_ns)

    def graph_overhead_s(self, site: Site | None = None) -> float:
        """While CUPTI is attached, a graph's launch takes time for each node. Alone it does not."""
        sites = [site] if site else self.doing(SLOW_LAUNCH)
        graphs = [each.having("graph") for each in sites if not self.is_full_queue(each)]
        return sum(g.total("cpu_ns") - GRAPH_LAUNCH_NS * g.total("calls") for g in graphs) / 1e9

    def short_spins_s(self) -> float:
        """In a full queue of short kernels, no single launch is slow."""
        if self.gpu.behind_full_queue <= self.gpu.launches / 2:
            return 0
        phases = (START_UP, RUNNING)
        usual_ns = QUICK_LAUNCH_NS * self.of_threads("launches", *phases)
        return max(self.of_threads("launch_ns", *phases) - usual_ns, 0) / 1e9

    def busiest_launch(self) -> Site | None:
        sites = self.doing(LAUNCH, SLOW_LAUNCH)
        return max(sites, key=lambda s: (s.place["is_users"], s.seen.calls), default=None)


def at(site: Site, kind: str, cost: str, cpu_saved_s: float = 0, time_s: float = 0) -> Finding:
    cpu_s = site.total("cpu_ns") / 1e9
    return Finding(kind, site.place["site"], cost, cpu_s, cpu_saved_s, time_s, site.place)


def spent(site: Site, verb: str = "waited") -> str:
    wall_s, cpu_s = (site.total(key) / 1e9 for key in ("wall_ns", "cpu_ns"))
    calls = max(site.having(part["role"]).total("calls") for part in site.parts)
    how_long = f"{seconds(wall_s)} in {counted(calls)}"
    return f"{site.cuda_calls[0]} {verb} {how_long}, with {seconds(cpu_s)} of CPU"


def host_s(site: Site) -> float:
    """The most that the thread could gain if the line were gone."""
    calls = site.in_loop("calls")
    beside_ns = max(site.in_loop("beside_ns") - CUPTI_NS * calls, 0)
    return (site.in_loop("wall_ns") - CUPTI_NS / 2 * calls + OWN_LINE * beside_ns) / 1e9


def beyond_link_s(copies: Site, study: Study) -> float:
    """The loop's time, less what these bytes need even from pinned memory."""
    gpus = len({work.device for window in study.gpu.windows for work in window.work}) or 1
    crossing_ns = copies.in_loop("bytes") / (gpus * LINK_BYTES_PER_NS)
    left_ns = float(study.stages.loop_ended_ns - study.cuda["looping"] - crossing_ns)
    return left_ns / 1e9 if left_ns > 0 else math.inf  # Then the link is faster, as Grace's is.


def copy_finding(site: Site, study: Study) -> Finding | None:
    seen, copies, saved_s = site.seen, site.having("async_copy"), study.exec_saves_s(site)
    if not (count := copies.in_loop("calls")):
        return None
    most_s = min(host_s(site), beyond_link_s(copies, study))
    is_alone = len(copies.parts) == len(site.parts) and count >= REPEATED
    if not seen.calls and is_alone and copies.in_loop("wall_ns") > SHORT_WAIT_NS * count:
        # No window saw it, but a copy from pinned memory would have returned at once.
        return at(site, "pageable_copy", spent(site, "blocked for"), saved_s, most_s)
    if seen.pageable <= seen.pinned:
        return None
    copying_s = site.share_of_calls(seen.copy_ns) * site.in_loop("calls") / 1e9
    bound_s = min(MARGIN * ((site.idle_s or 0) + copying_s), most_s)
    # Where the program waits for the copy at once, as .item() does, pinning only makes it quicker.
    is_waited_for = seen.then_waited > seen.pageable / 2
    is_large = copies.in_loop("bytes") / count >= LARGE_COPY
    if is_waited_for and not (is_large and TIME_WEIGHT * bound_s > saved_s):
        return None
    return at(site, "pageable_copy", spent(site, "blocked for"), saved_s, bound_s)


def wait_finding(site: Site, study: Study) -> Finding:
    seen, saved_s = site.seen, study.exec_saves_s(site)
    calls, idle_s = site.in_loop("calls"), site.idle_s or 0
    is_short = site.in_loop("wall_ns") < SHORT_WAIT_NS * calls
    # Most of its calls followed no launch at all, or came long after the work had ended.
    is_repeat = sum(part["rounds"] for part in site.parts) < site.total("calls") / 10
    found_idle = is_repeat or site.share_of_calls(seen.found_idle) >= 0.8
    if found_idle and is_short and not site.having("copy", "async_copy").parts:
        cost = f"{spent(site, 'took')}, with nothing to wait for"
        # Much of so short a call is CUPTI's, and how much is an estimate too.
        return at(site, "idle_wait", cost, 0, MARGIN * host_s(site))

    if is_short and not seen.calls:
        return at(site, "small_waits", spent(site), saved_s, host_s(site))

    work_ns = seen.work_ns / max(len(seen.late_ns), seen.calls / 2, 1)
    late_ns = median(seen.late_ns or [0])
    # A spinning wait that loses its core is late and takes little CPU too.
    may_sleep = (
        study.cuda["blocking_sync"] or study.cuda["under_exec"] or site.having("event_sync").parts
    )
    if may_sleep and site.total("cpu_ns") < SLEEPS * site.total("wall_ns") and late_ns > LATE_NS:
        late_s = site.share_of_calls(sum(seen.late_ns)) * calls / 1e9
        if late_s > idle_s / 3 and late_ns > LATE_SHARE * work_ns and not study.cuda["under_exec"]:
            cost = f"{spent(site)}. Each returned about {seconds(late_ns / 1e9)} after its work"
            return at(site, "late_wake", cost, 0, min(MARGIN * idle_s, host_s(site)))
        idle_s = max(idle_s - late_s, 0)  # That is the price of the sleep, and worth it.

    bound_s = min(MARGIN * idle_s, host_s(site))
    if TIME_WEIGHT * bound_s > saved_s:
        is_small = work_ns < SMALL_WORK_NS and idle_s < SMALL_WORK_NS * calls / 1e9
        cost = f"{spent(site)}. The GPU then stood idle for about {seconds(idle_s)}"
        return at(site, "small_waits" if is_small else "no_overlap", cost, saved_s, bound_s)
    is_event = site.having("event_sync").total("cpu_ns") > site.total("cpu_ns") / 2
    kind = "spinning_event" if is_event and study.cuda["blocking_sync"] else "spinning_wait"
    return at(site, kind, spent(site), saved_s, min(MARGIN * (site.idle_s or 0), host_s(site)))


def gathered(kind: str, sites: list[Site], study: Study) -> Finding:
    """One finding for lines that are fixed together, such as an allocation and its free."""
    sites = sorted(sites, key=lambda site: -site.in_loop("wall_ns"))
    blocked_s = sum(map(host_s, sites))
    stalled_s = sum(site.total("stalled_ns", [RUNNING, TRACED]) for site in sites) / 1e9
    cost = spent(sites[0], "took")
    if stalled_s > blocked_s / 4:
        kind, bound_s = "thread_stall", blocked_s  # No thread was held up for longer than that.
        cost += f". Other threads' launches waited {seconds(stalled_s)} meanwhile"
    elif all(site.idle_s is None for site in sites):
        bound_s = blocked_s
    else:
        beside_s = blocked_s - sum(site.in_loop("wall_ns") for site in sites) / 1e9
        bound_s = min(sum(site.idle_s or 0 for site in sites) + beside_s, blocked_s)
    finding = at(sites[0], kind, cost, sum(map(study.exec_saves_s, sites)), MARGIN * bound_s)
    others = (site.place["site"] for site in sites if site.place["site"] != finding.site)
    finding.also = list(dict.fromkeys(others))
    return finding


def memory_findings(study: Study) -> Iterator[Finding]:
    in_loop = [s for s in study.doing(MEMORY, LOAD) if s.ran_after(study.stages.loop_began_ns)]
    loads = [site for site in in_loop if site.does == LOAD and site.in_loop("calls")]
    repeated = [s for s in in_loop if s.does == MEMORY and s.in_loop("calls") >= REPEATED]
    for site in study.doing(MEMORY):
        if not any(site is other for other in repeated):
            yield at(site, "spinning_wait", spent(site), study.exec_saves_s(site))
    if repeated:
        yield gathered("allocation_waits", repeated, study)
    if loads:
        yield gathered("module_load", loads, study)


def launch_findings(study: Study) -> Iterator[Finding]:
    gpu, busiest = study.gpu, study.busiest_launch()
    for site in filter(study.is_full_queue, study.doing(SLOW_LAUNCH)):
        yield at(site, "full_queue", spent(site), study.exec_saves_s(site))
    if not busiest:
        return
    if (spun_s := study.short_spins_s()) and not study.cuda["under_exec"]:
        finding = at(
            busiest, "full_queue", f"Launches waited about {seconds(spun_s)} for room", spun_s
        )
        finding.cpu_s = spun_s
        yield finding

    # A launch's cost is taken from outside the windows, since tracing adds to it.
    launches = study.of_threads("launches", RUNNING)
    threads = [thread for thread in study.cuda["threads"] if thread["launches"][RUNNING]]
    graphs = sum(site.seen.calls for site in study.sites if site.having("graph").parts)
    if launches and gpu.launches > 2 * graphs:  # A graph's launch is mostly CUPTI's cost.
        launching_ns = sum(t["launch_ns"][RUNNING] + t["between_ns"][RUNNING] for t in threads)
        host_ns, work_ns = launching_ns / launches - CUPTI_NS, gpu.busy_ns / gpu.launches
        starved = gpu.share(gpu.starved_ns)
        count = study.of_threads("launches", RUNNING, TRACED)
        bound_s = min(MARGIN * starved * study.stages.loop_s, (host_ns - work_ns) * count / 1e9)
        if host_ns > work_ns + 2 * GAP_NS or (host_ns > work_ns + GAP_NS and work_ns < 2 * GAP_NS):
            cost = (
                f"{counted(count, 'launch')} took the host {seconds(host_ns / 1e9)} each, for "
                f"about {seconds(work_ns / 1e9)} of work on the GPU"
            )
            finding = at(busiest, "launch_bound", cost, 0, bound_s)
            finding.cpu_s = host_ns * count / 1e9
            yield finding

    tying = max(study.sites, key=lambda site: site.seen.on_default_stream)
    if tying.seen.on_default_stream:
        share = gpu.share(gpu.serialised_ns)
        cost = f"This work is in the default stream, and costs about {percent(share)} of the time"
        yield at(tying, "default_stream", cost, 0, MARGIN * share * study.stages.loop_s)


def without_tuning(study: Study) -> Study:
    """An autotuner has to wait for each kernel that it times, and its calls are not the user's."""
    tuning, began_ns = tuning_loops(study.cuda), study.stages.loop_began_ns

    def is_programs(part: Row) -> bool:
        life = life_of(part)
        return life.began_ns >= began_ns or not life.lies_in(tuning)

    sites = (replace(site, parts=list(filter(is_programs, site.parts))) for site in study.sites)
    return replace(study, sites=[site for site in sites if site.parts])


def cuda_findings(study: Study) -> Iterator[Finding]:
    study = without_tuning(study)
    for site in study.doing(WAIT):
        if site.total("calls") > site.having("query").total("calls"):  # One query is no wait.
            yield copy_finding(site, study) or wait_finding(site, study)
    for site in study.doing(POLLING):
        cpu_s = site.total("cpu_ns") / 1e9
        yield at(site, "query_loop", spent(site, "polled for"), cpu_s)
    yield from memory_findings(study)
    yield from launch_findings(study)
