"""How one process used CUDA: what the rules for findings reason from."""

from dataclasses import dataclass
from functools import cached_property

from synclab.profile.analysis.model import Activity
from synclab.profile.analysis.prediction import saved_by_exec_s
from synclab.profile.analysis.sites import Site
from synclab.profile.analysis.stages import Stages
from synclab.profile.analysis.windows import GpuTime
from synclab.profile.recording.model import ByPhase, CudaCounts

QUICK_LAUNCH_NS, GRAPH_LAUNCH_NS = 6000, 10_000


@dataclass
class CudaUsage:
    cuda: CudaCounts
    sites: list[Site]
    gpu: GpuTime
    stages: Stages

    def doing(self, *what: Activity) -> list[Site]:
        return [site for site in self.sites if site.does in what]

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
            mean_ns = site.untraced_in_loop.wall_ns / max(site.untraced_in_loop.calls, 1)
            step_ns = self.gpu.busy_ns / max(self.gpu.launches, 1)
            return self.gpu.share(self.gpu.busy_ns) > 0.85 and mean_ns > step_ns / 2 > 0
        if site.traced.calls:
            return site.per_traced_call(site.traced.queue_was_full) >= 0.5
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
        if self.gpu.behind_full_queue <= self.gpu.launches / 2:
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
