"""A process's calls, added up by the line that makes them and by its callers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from synclab.profile.analysis.model import Activity
from synclab.profile.analysis.steps import Steps
from synclab.profile.recording.model import ByPhase, CallCounts, CudaCounts, How, Role
from synclab.stacks.frames import Place

BY_HOW: dict[How, Activity] = {
    "polling": "polling",
    "loading": "load",
    "slow": "slow_launch",
    "pause": "pause",
    "failed": "failure",
}
BY_ROLE: dict[Role, Activity] = {
    "query": "query",
    "free": "memory",
    "allocate": "memory",
    "load": "load",
    "set_up": "set_up",
    "launch": "launch",
    "graph": "launch",
}


@dataclass
class Traced:
    """What the windows showed of a site, summed over its calls in them."""

    calls: int = 0
    wall_ns: int = 0
    idle_ns: int = 0  # The GPU's, during the calls.
    idle_after_ns: int = 0  # From each wait to the next, while the host was at work.
    late_ns: list[int] = field(default_factory=list)  # From the end of the work to the return.
    copy_ns: int = 0  # Of the calls' time, what did not go to earlier work.
    pageable: int = 0
    pinned: int = 0
    found_idle: int = 0
    then_waited: int = 0
    then_slept: int = 0
    queue_was_full: int = 0
    on_default_stream: int = 0


@dataclass(frozen=True)
class Sums:
    """A site's counts over a part of the run."""

    calls: float
    wall_ns: float
    cpu_ns: float
    bytes: float
    beside_ns: float


@dataclass(eq=False)
class Site:
    does: Activity
    place: Place
    steps: Steps
    parts: list[CallCounts]  # One for each CUDA call, and each way there.
    traced: Traced = field(default_factory=Traced)
    is_asleep: bool = False  # Of a pause: no thread that feeds the GPU works meanwhile.

    def sums(self, of: Callable[[ByPhase, CallCounts], float]) -> Sums:
        """`of` takes one of a part's counts, and the part."""
        columns = ("calls", "wall_ns", "cpu_ns", "bytes", "beside_ns")
        return Sums(*(sum(of(getattr(p, name), p) for p in self.parts) for name in columns))

    @cached_property
    def total(self) -> Sums:
        return self.sums(lambda counts, _: counts.total)

    @cached_property
    def in_steps(self) -> Sums:
        """Gives the sums over all steps, as they would be with no tracing."""
        steps = self.steps

        def of(counts: ByPhase, part: CallCounts) -> float:
            return steps.untraced(counts, part.calls) if steps.count and steps.has_site(part) else 0

        return self.sums(of)

    @property
    def visits(self) -> float:
        """Counts how often the line ran in the steps. A copy and its wait are one visit."""
        return max(self.having(part.role).in_steps.calls for part in self.parts)

    @property
    def is_compiling(self) -> bool:
        """A pause that ends in the load of a module is taken for the making of that."""
        return self.does == "pause" and self.parts[0].is_load

    @cached_property
    def copies(self) -> "Site":
        return self.having("copy", "async_copy")

    def having(self, *roles: Role) -> "Site":
        return replace(self, parts=[part for part in self.parts if part.role in roles])

    @property
    def cuda_calls(self) -> list[str]:
        ordered = sorted(self.parts, key=lambda part: -part.wall_ns.total)
        return list(dict.fromkeys(runtime_name(part.call) for part in ordered))


def runtime_name(call: str) -> str:
    """Gives the name by which most programs know the driver's call."""
    name = call.partition("_")[0]
    if name.startswith("cuMemcpy"):
        return "cudaMemcpyAsync" if "Async" in name else "cudaMemcpy"
    if name.startswith("cuMemset"):
        return "cudaMemsetAsync" if "Async" in name else "cudaMemset"
    if name.startswith(("cuStream", "cuEvent", "cuGraphLaunch", "cuLaunchKernel")):
        return f"cuda{name[2:]}"
    return {
        "cuCtxSynchronize": "cudaDeviceSynchronize",
        "cuMemAlloc": "cudaMalloc",
        "cuMemFree": "cudaFree",
        "cuMemHostAlloc": "cudaMallocHost",
        "cuMemFreeHost": "cudaFreeHost",
        "cuMemHostRegister": "cudaHostRegister",
        "cuMemHostUnregister": "cudaHostUnregister",
    }.get(name, name)


def sites_of(cuda: CudaCounts, steps: Steps) -> list[Site]:
    """Gives the site of each of `cuda.sites`, so one site may stand there several times."""
    merged: dict[tuple[Activity, Place, bool], Site] = {}
    sites = []
    for part in cuda.sites:
        does, place = BY_HOW.get(part.how) or BY_ROLE.get(part.role, "wait"), part.place
        site = merged.setdefault(
            (does, place, does == "pause" and part.is_load), Site(does, place, steps, [])
        )
        site.parts.append(part)
        sites.append(site)
    return sites
