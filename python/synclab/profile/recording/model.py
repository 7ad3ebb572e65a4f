"""What is measured of a program. These types, field for field, are recording.json.gz.

Times that end in _ns, and the library's own, are nanoseconds of CLOCK_MONOTONIC.
tools/profile/shared_counters.hpp says more about each of the library's counts.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from synclab.stacks.frames import Place

State = Literal["ended", "stopped", "unfinished"]
# What a driver call does, as in tools/profile/roles.hpp.
Role = Literal[
    "sync", "event_sync", "query", "copy", "async_copy", "free", "allocate", "load", "set_up",
    "launch", "graph", "mark",
]  # fmt: skip
How = Literal["plain", "slow", "loading", "polling", "pause", "failed"]


class ByPhase(NamedTuple):
    """A count in the start-up, in the steps, and in the steps while tracing slowed the calls."""

    start_up: int
    running: int
    traced: int

    @property
    def total(self) -> int:
        return self.start_up + self.running + self.traced

    @property
    def in_steps(self) -> int:
        return self.running + self.traced

    @staticmethod
    def sum(counts: Iterable["ByPhase"]) -> "ByPhase":
        return ByPhase._make(map(sum, zip((0, 0, 0), *counts, strict=True)))


NONE = ByPhase(0, 0, 0)


class TracedCall(NamedTuple):
    window: int
    tid: int
    site: int  # An index into CudaCounts.sites.
    begin: int
    end: int
    correlation: int  # CUPTI's number for the call, which its work has too.


class TracedWork(NamedTuple):
    """A kernel, copy, memset or graph on the GPU."""

    name: int  # An index into CudaCounts.names.
    device: int
    stream: int
    begin: int
    end: int
    correlation: int
    pageable: int


class TracedRange(NamedTuple):
    """One that the program named, with NVTX."""

    window: int
    tid: int
    name: int  # An index into CudaCounts.names.
    begin: int
    end: int


@dataclass
class Window:
    """A stretch of time in which every call, and the GPU's work, was traced."""

    calls: list[TracedCall]
    work: list[TracedWork]
    ranges: list[TracedRange] = field(default_factory=list)


@dataclass
class Streak:
    """A stretch in which the process queued work, and did nothing for the first time."""

    begin: int
    end: int
    queued: ByPhase  # Launches, graphs and copies.
    wall_ns: ByPhase


class BlockingStream(NamedTuple):
    stream: int
    default_stream: int  # The one with which it synchronizes.


@dataclass
class ThreadCounts:
    tid: int
    last_call: int
    in_site: int
    in_cpu: int
    in_since: int  # When the call under way began, or 0.
    launches: ByPhase  # Those that returned at once.
    launch_ns: ByPhase
    between_ns: ByPhase  # The program's own code, between calls that are close.
    wait_cpu_ns: ByPhase
    other_cpu_ns: ByPhase
    own_ns: ByPhase  # In the profiler's library.

    @property
    def in_cuda_ns(self) -> int:
        calls_ns = self.launch_ns.total + self.wait_cpu_ns.total + self.other_cpu_ns.total
        return calls_ns + self.between_ns.total + self.own_ns.total


@dataclass
class CallCounts:
    """The calls of one driver function, by one stack, that went one way."""

    call: str
    role: Role
    how: How
    place: Place
    calls: ByPhase
    wall_ns: ByPhase
    cpu_ns: ByPhase
    bytes: ByPhase
    beside_ns: ByPhase  # The program's own code, just before and after the call.
    stalled_ns: ByPhase  # Other threads' launches, while the call was under way.
    lengths: list[int]  # Calls under 1 µs, under 2 µs, under 4 µs and so on.
    rounds: int  # Calls that followed a launch.
    last_call: int
    first_call: int = 0
    cycle_ns: ByPhase = NONE  # From the end of the call before.
    cycle_queued: ByPhase = NONE  # What the whole process queued in that time.
    error: int = 0  # The driver's, where the calls failed.

    @property
    def is_load(self) -> bool:
        return self.how == "loading" or (self.role == "load" and "Unload" not in self.call)


@dataclass
class CudaCounts:
    """What the profiler's library counted in one process."""

    cupti: int  # CUPTI's error, or 0.
    python: int  # 312 for 3.12. Negative if its frames cannot be read.
    under_exec: int
    blocking_sync: int
    first_launch: int
    launches: int
    rounds: int
    loads: int
    switching_ns: int
    activity_error: int
    activity_taken: int
    threads: list[ThreadCounts]
    work: int  # The records that CUPTI gave.
    streams: list[BlockingStream]
    sites: list[CallCounts]
    windows: list[Window]
    names: list[str]
    streaks: list[Streak] = field(default_factory=list)


@dataclass
class Thread:
    """A thread as Linux counts it."""

    tid: int  # 0 for several that have ended.
    name: str
    cpu_s: float = 0
    system_s: float = 0
    sleeps: int = 0

    def add(self, other: "Thread") -> None:
        self.cpu_s += other.cpu_s
        self.system_s += other.system_s
        self.sleeps += other.sleeps


class OutsideCuda(NamedTuple):
    """The CPU that each thread had used outside CUDA, at one time."""

    when_ns: int
    by_tid_s: dict[int, float]


class UnseenCpu(NamedTuple):
    """The CPU that processes too brief to see had used, at one time."""

    when_ns: int
    cpu_s: float


class Sample(NamedTuple):
    """Where in Python a thread was, at a moment when it was outside CUDA."""

    when_ns: int
    tid: int
    stack: int  # An index into Process.stacks.
    is_running: int
    pause: int  # The site of the pause that it fell in, as an index into CudaCounts.sites, or -1.


@dataclass
class SampledStack:
    place: Place
    asks_loader: Place | None  # The line that asked for a batch, if a data loader is at work.


@dataclass
class Process:
    pid: int
    name: str
    cpu_s: float
    children_s: float  # Of those that it has waited for.
    has_ended: bool
    history: list[OutsideCuda]  # From the first launch on. It thins out as time goes by.
    when_last_active: OutsideCuda
    libraries: list[str]  # Those that are known to keep a pool of threads.
    threads: list[Thread]
    cuda: CudaCounts | None
    frameworks: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    stacks: list[SampledStack] = field(default_factory=list)


@dataclass
class Throttling:
    cores: float
    throttled_s: float


@dataclass
class Recording:
    began_ns: int
    ended_ns: int
    cpu_s: float
    unseen_history: list[UnseenCpu]
    attached: bool  # With --pid.
    left_out: int  # Processes.
    quota: Throttling | None
    processes: list[Process]
    name: str = ""
    notes: list[str] = field(default_factory=list)
    skipped_s: float = 0
    is_capture_range: bool = False
    date: str = ""
    state: State = "unfinished"
    sampling_cpu_s: float = 0
