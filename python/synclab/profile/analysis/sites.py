"""A process's calls, added up by the line that makes them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from synclab.profile.analysis.model import Activity
from synclab.profile.recording.model import ByPhase, CallCounts, CudaCounts, How, Role
from synclab.stacks.frames import Place

BY_HOW: dict[How, Activity] = {"polling": "polling", "loading": "load", "slow": "slow_launch"}
BY_ROLE: dict[Role, Activity] = {
    "free": "memory",
    "allocate": "memory",
    "load": "load",
    "set_up": "set_up",
    "launch": "launch",
    "graph": "launch",
}
ENOUGH_CALLS = 5
Number = TypeVar("Number", int, float)


@dataclass
class Traced:
    """What the windows showed of a site, with an entry for each call."""

    calls: int = 0
    idle_ns: list[int] = field(default_factory=list)  # The GPU, during the call and after it.
    late_ns: list[int] = field(default_factory=list)  # From the end of the work to the return.
    work_ns: int = 0  # On the GPU, since the wait before.
    copy_ns: int = 0  # On the GPU, for the call's own copy.
    pageable: int = 0
    pinned: int = 0
    then_waited: int = 0
    found_idle: int = 0
    queue_was_full: int = 0
    on_default_stream: int = 0


@dataclass(frozen=True)
class Sums(Generic[Number]):
    """A site's counts over a part of the run."""

    calls: Number
    wall_ns: Number
    cpu_ns: Number
    bytes: Number
    beside_ns: Number


def count_in_loop(counts: ByPhase, calls: ByPhase) -> float:
    """Counts from the loop on. A traced call is slower, so the others' mean stands in."""
    if calls.running >= ENOUGH_CALLS:
        return counts.running * (calls.running + calls.traced) / calls.running
    return float(counts.running + counts.traced)


@dataclass(eq=False)
class Site:
    does: Activity
    place: Place
    parts: list[CallCounts]  # One for each CUDA call, and each way there.
    traced: Traced = field(default_factory=Traced)

    def sums(self, of: Callable[[ByPhase, ByPhase], Number]) -> Sums[Number]:
        """`of` takes one of a part's counts, and the part's calls."""
        return Sums(
            sum(of(part.calls, part.calls) for part in self.parts),
            sum(of(part.wall_ns, part.calls) for part in self.parts),
            sum(of(part.cpu_ns, part.calls) for part in self.parts),
            sum(of(part.bytes, part.calls) for part in self.parts),
            sum(of(part.beside_ns, part.calls) for part in self.parts),
        )

    @cached_property
    def total(self) -> Sums[int]:
        return self.sums(lambda counts, _: counts.total)

    @cached_property
    def untraced_in_loop(self) -> Sums[int]:
        return self.sums(lambda counts, _: counts.running)

    @cached_property
    def in_loop(self) -> Sums[float]:
        return self.sums(count_in_loop)

    def ran_after(self, time_ns: int) -> bool:
        return any(part.last_call > time_ns for part in self.parts)

    def having(self, *roles: Role) -> "Site":
        return Site(self.does, self.place, [p for p in self.parts if p.role in roles], self.traced)

    def per_traced_call(self, count: float) -> float:
        return count / self.traced.calls if self.traced.calls else 0

    @property
    def cuda_calls(self) -> list[str]:
        ordered = sorted(self.parts, key=lambda part: -part.wall_ns.total)
        return list(dict.fromkeys(runtime_name(part.call) for part in ordered))

    @property
    def idle_s(self) -> float | None:
        """Estimates the GPU's idle time: the mean in the windows, for each call in the loop."""
        if not self.traced.calls:
            return None
        ordered = sorted(self.traced.idle_ns)
        # One stall in a window, of the host or of CUPTI, must not stand for the whole run.
        most = ordered[int(0.98 * len(ordered))] if ordered else 0
        mean_ns = sum(min(idle, most) for idle in ordered) / self.traced.calls
        return mean_ns * (self.in_loop.calls or self.total.calls) / 1e9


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


def sites_of(cuda: CudaCounts) -> list[Site]:
    """Gives the site of each of `cuda.sites`, so one site may stand there several times."""
    merged: dict[tuple[str, ...], Site] = {}
    sites = []
    for part in cuda.sites:
        does, place = BY_HOW.get(part.how) or BY_ROLE.get(part.role, "wait"), part.place
        site = merged.setdefault((does, place.site, place.beneath), Site(does, place, []))
        site.parts.append(part)
        sites.append(site)
    return sites
