"""How one process used CUDA, and the account of its step: what the rules reason from.

All times are sums over the steps, as they would be with no tracing. Tracing slows the host and not
the kernels, so the windows give the GPU's work, and the untraced steps give the time that it is in.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from synclab.profile.analysis.model import STEP_PARTS, Activity, StepPart
from synclab.profile.analysis.prediction import saved_by_exec_s
from synclab.profile.analysis.sites import Site, sites_of
from synclab.profile.analysis.sleeps import launchers_samples, mark_sleeps
from synclab.profile.analysis.steps import Steps, steps_of
from synclab.profile.analysis.windows import GpuTime, read_windows
from synclab.profile.recording.model import (
    ByPhase,
    CudaCounts,
    Process,
    Recording,
    Sample,
    SampledStack,
)
from synclab.stacks.frames import Place

QUICK_LAUNCH_NS, GRAPH_LAUNCH_NS = 6000, 10_000  # With room in the queue, and with no profiler.


@dataclass
class CudaUsage:
    process: Process
    cuda: CudaCounts
    each: list[Site]  # The site of each of `cuda.sites`.
    gpu: GpuTime
    steps: Steps

    @cached_property
    def sites(self) -> list[Site]:
        return list(dict.fromkeys(self.each))

    @property
    def has_worked(self) -> bool:
        return bool(self.cuda.threads and (self.cuda.first_launch or self.steps.count))

    def doing(self, *what: Activity) -> list[Site]:
        return [site for site in self.sites if site.does in what]

    def in_steps(self, *what: Activity) -> list[Site]:
        return [site for site in self.doing(*what) if site.in_steps.calls]

    def is_after_start_up(self, site: Site) -> bool:
        """A call that is still under way has no time yet."""
        began_ns = self.steps.stretches[0].begin
        return any(not part.last_call or part.last_call > began_ns for part in site.parts)

    def over_steps(self, traced_ns: float) -> float:
        """Scales a time of the GPU's from the windows' work to that of all steps."""
        return traced_ns * self.steps.queued * self.steps.count / max(self.gpu.queued, 1)

    @cached_property
    def work_ns(self) -> float:
        """A GPU that was not traced is not known to be idle."""
        loop_ns = self.steps.loop_ns
        return min(self.over_steps(self.gpu.busy_ns), loop_ns) if self.gpu.queued else loop_ns

    @property
    def idle_ns(self) -> float:
        return self.steps.loop_ns - self.work_ns

    @cached_property
    def idle_in(self) -> dict[Site, float]:
        """Gives the GPU's idle time during each site's calls or pauses."""
        idle = {}
        for site in self.in_steps("wait", "polling", "memory", "load", "set_up", "pause"):
            traced, wall_ns = site.traced, site.in_steps.wall_ns
            # What no window saw is rare, and counts only as far as the GPU's idle time has room.
            share = traced.idle_ns / traced.wall_ns if traced.wall_ns else self.idle_share
            idle[site] = share * wall_ns
        # Several threads may be in calls at once.
        scale = min(self.idle_ns / max(sum(idle.values()), 1), 1)
        return {site: scale * idle_ns for site, idle_ns in idle.items()}

    @property
    def idle_share(self) -> float:
        return self.idle_ns / max(self.steps.loop_ns, 1)

    @cached_property
    def samples_in(self) -> dict[Site, list[Sample]]:
        found: dict[Site, list[Sample]] = {site: [] for site in self.doing("pause")}
        for sample in self.process.samples:
            if 0 <= sample.pause < len(self.each) and self.steps.has(sample.when_ns):
                found[self.each[sample.pause]].append(sample)
        return found

    @cached_property
    def stacks_at_work(self) -> list[SampledStack]:
        """Gives where the launching threads ran, for a pause that a thread with no Python ends."""
        samples = launchers_samples(self.process, self.steps)
        return [self.process.stacks[sample.stack] for sample in samples if sample.is_running]

    def causes_of(self, pause: Site) -> dict[StepPart, tuple[float, Place | None]]:
        """Shares out a pause's idle time, each part with the Python line that it mostly was on."""
        stacks = [self.process.stacks[sample.stack] for sample in self.samples_in[pause]]
        if not stacks and not pause.is_asleep and not pause.place.line:
            stacks = self.stacks_at_work
        in_loader = [stack for stack in stacks if stack.asks_loader]
        if pause.is_asleep and len(in_loader) > len(stacks) / 2:  # A thread sleeps in one place.
            stacks = in_loader
        own: StepPart = "asleep" if pause.is_asleep else "host"
        places: dict[StepPart, list[Place]] = {
            "input": [stack.asks_loader for stack in stacks if stack.asks_loader],
            own: [stack.place for stack in stacks if not stack.asks_loader],
        }
        idle_ns = self.idle_in[pause]
        return {
            part: (idle_ns * len(seen) / len(stacks), Counter(seen).most_common(1)[0][0])
            for part, seen in places.items()
            if seen
        } or {own: (idle_ns, None)}

    @cached_property
    def account(self) -> dict[StepPart, float]:
        parts = dict.fromkeys(STEP_PARTS, 0.0)
        parts["gpu"] = self.work_ns
        for site, idle_ns in self.idle_in.items():
            if site.does != "pause":
                parts["calls"] += idle_ns
                continue
            for part, (part_ns, _) in self.causes_of(site).items():
                parts[part] += part_ns
        parts["launching"] = max(self.steps.loop_ns - sum(parts.values()), 0)
        return parts

    @cached_property
    def launches(self) -> ByPhase:
        return ByPhase.sum(thread.launches for thread in self.cuda.threads)

    @cached_property
    def launch_ns(self) -> ByPhase:
        return ByPhase.sum(thread.launch_ns for thread in self.cuda.threads)

    @cached_property
    def host_work_ns(self) -> ByPhase:
        """Gives the time in launches, and in the program's own code between them."""
        return ByPhase.sum([self.launch_ns, *(thread.between_ns for thread in self.cuda.threads)])

    def is_full_queue(self, site: Site) -> bool:
        if site.having("graph").parts:  # CUPTI slows their launches, and a queue holds few.
            each_ns = site.in_steps.wall_ns / max(site.in_steps.calls, 1)
            return each_ns > self.gpu.busy_ns / max(self.gpu.queued, 1) / 2 > 0 and (
                self.idle_share < 1 / 4
            )
        if site.traced.calls:
            return site.traced.queue_was_full >= site.traced.calls / 2
        return self.gpu.behind_full_queue > self.gpu.launches / 4

    def exec_saves_s(self, site: Site) -> float:
        if self.cuda.under_exec or (site.does == "slow_launch" and not self.is_full_queue(site)):
            return 0
        return saved_by_exec_s(site, self.host_work_ns.total / max(self.cuda.rounds, 1))

    def graph_overhead_s(self, site: Site | None = None) -> float:
        """While CUPTI is attached, a graph's launch takes time for each node. Alone it does not."""
        sites = [site] if site else self.doing("slow_launch")
        graphs = [each.having("graph") for each in sites if not self.is_full_queue(each)]
        return sum(g.total.cpu_ns - GRAPH_LAUNCH_NS * g.total.calls for g in graphs) / 1e9

    def short_spins_s(self) -> float:
        """In a full queue of short kernels, no single launch is slow."""
        if self.gpu.behind_full_queue <= self.gpu.launches / 2 or self.cuda.under_exec:
            return 0
        usual_ns = QUICK_LAUNCH_NS * (self.launches.start_up + self.launches.running)
        return max(self.launch_ns.start_up + self.launch_ns.running - usual_ns, 0) / 1e9

    def busiest_launch(self) -> Site | None:
        sites = self.doing("launch", "slow_launch")
        return max(sites, key=lambda s: (s.place.is_users, s.traced.calls), default=None)

    def own_time_s(self) -> float:
        """Adds up the library's time, and what tracing added. CUPTI's other work cannot be seen."""
        own_ns = sum(thread.own_ns.total for thread in self.cuda.threads)
        if plain := self.launches.running:
            untraced_ns = self.host_work_ns.running * self.launches.traced // plain
            own_ns += max(self.host_work_ns.traced - untraced_ns, 0)
        return own_ns / 1e9 + self.graph_overhead_s()


def usage_of(process: Process, recording: Recording) -> CudaUsage | None:
    if not (cuda := process.cuda) or cuda.cupti:
        return None
    steps = steps_of(cuda, recording.began_ns, recording.ended_ns)
    each = sites_of(cuda, steps)
    mark_sleeps(process, steps, [site for site in dict.fromkeys(each) if site.does == "pause"])
    usage = CudaUsage(process, cuda, each, read_windows(cuda, each, steps), steps)
    waits = (site.having("sync", "event_sync", "copy").parts for site in usage.in_steps("wait"))
    if steps.count and not any(waits):  # Such a host may be far ahead of the GPU.
        work_ns = usage.over_steps(usage.gpu.busy_ns) / steps.count
        usage.steps = replace(steps, step_ns=max(steps.step_ns, work_ns))
    return usage
