"""A process's calls, added up by the line that makes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from synclab.profile.ledger import RUNNING, START_UP, TRACED, Row

# What a site does. A line that does two of these is two sites.
WAIT, POLLING, MEMORY, LOAD, SET_UP, SLOW_LAUNCH, LAUNCH = (
    "wait", "polling", "memory", "load", "set_up", "slow_launch", "launch",
)  # fmt: skip
BY_HOW = {"polling": POLLING, "loading": LOAD, "slow": SLOW_LAUNCH}
BY_ROLE = {"free": MEMORY, "allocate": MEMORY, "load": LOAD, "set_up": SET_UP}
BY_ROLE |= {"launch": LAUNCH, "graph": LAUNCH}
ENOUGH_CALLS = 5


@dataclass
class Seen:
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


@dataclass
class Site:
    does: str
    place: Row
    parts: list[Row] = field(default_factory=list)  # One for each CUDA call, and each way there.
    seen: Seen = field(default_factory=Seen)

    def total(self, key: str, phases: Iterable[int] = (START_UP, RUNNING, TRACED)) -> int:
        return sum(part[key][phase] for phase in phases for part in self.parts)

    def in_loop(self, key: str) -> float:
        """After the start-up. A traced call is slower, so it counts as the others' mean."""
        total = 0.0
        for part in self.parts:
            plain, traced = part["calls"][RUNNING], part["calls"][TRACED]
            if plain >= ENOUGH_CALLS:
                total += part[key][RUNNING] * (plain + traced) / plain
            else:
                total += part[key][RUNNING] + part[key][TRACED]
        return total

    def ran_after(self, time_ns: int) -> bool:
        return any(part["last_call"] > time_ns for part in self.parts)

    def having(self, *roles: str) -> "Site":
        return Site(self.does, self.place, [p for p in self.parts if p["role"] in roles], self.seen)

    def share_of_calls(self, count: float) -> float:
        return count / self.seen.calls if self.seen.calls else 0

    @property
    def cuda_calls(self) -> list[str]:
        ordered = sorted(self.parts, key=lambda part: -sum(part["wall_ns"]))
        return list(dict.fromkeys(runtime_name(part["call"]) for part in ordered))

    @property
    def idle_s(self) -> float | None:
        """An estimate: the mean in the windows, for each call in the loop."""
        if not self.seen.calls:
            return None
        ordered = sorted(self.seen.idle_ns)
        # One stall in a window, of the host or of CUPTI, must not stand for the whole run.
        most = ordered[int(0.98 * len(ordered))] if ordered else 0
        mean_ns = sum(min(idle, most) for idle in ordered) / self.seen.calls
        return mean_ns * (self.in_loop("calls") or self.total("calls")) / 1e9


def runtime_name(call: str) -> str:
    """The name by which most programs know the driver's call."""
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


def sites_of(cuda: Row) -> list[Site]:
    """In the order of the ledger's, so one site may stand there several times."""
    merged: dict[tuple[str, ...], Site] = {}
    sites = []
    for part in cuda["sites"]:
        does = BY_HOW.get(part["how"]) or BY_ROLE.get(part["role"], WAIT)
        place = part["place"]
        site = merged.setdefault((does, place["site"], place["beneath"]), Site(does, place))
        site.parts.append(part)
        sites.append(site)
    return sites


def distinct(sites: Iterable[Site]) -> list[Site]:
    return list({id(site): site for site in sites}.values())
