"""What the analysis concludes. These types, field for field, are profile.json."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from synclab.profile.recording.model import State
from synclab.profile.words import thread_label

FORMAT = 1
Part = Literal[
    "waiting", "launching", "between", "driver", "start_up", "exit", "outside", "profiler",
    "unseen", "unknown",
]  # fmt: skip
PARTS: dict[Part, str] = {
    "waiting": "Waiting in CUDA",
    "launching": "Launching, and CUDA's other calls",
    "between": "The program's code between launches",
    "driver": "CUDA's own threads",
    "start_up": "Start-up",
    "exit": "Exit",
    "outside": "Outside CUDA",
    "profiler": "The profiler",
    "unseen": "Threads and processes too brief to see",
    "unknown": "In CUDA or outside it: calls not seen",
}
# A step's time: the GPU's work, and then what the host does while the GPU is idle.
StepPart = Literal["gpu", "input", "host", "asleep", "calls", "launching"]
STEP_PARTS: dict[StepPart, str] = {
    "gpu": "The GPU works",
    "input": "Idle: the host waits for a batch",
    "host": "Idle: the host does work of its own",
    "asleep": "Idle: the host sleeps",
    "calls": "Idle: in waits, copies and allocations",
    "launching": "Idle: the host is launching",
}
# What a site does. A line that does two of these is two sites.
Activity = Literal[
    "wait", "query", "polling", "memory", "load", "set_up", "slow_launch", "launch", "pause",
    "failure",
]  # fmt: skip
SpanKind = Literal["call", "wait", "kernel", "copy", "range"]


@dataclass
class ProfileFrame:
    site: str
    function: str
    source: str


@dataclass
class ProfileFinding:
    kind: str
    site: str
    lesson: str
    title: str
    cost: str
    fix: str
    cpu_s: float
    saves_cpu_s: float
    saves_time_at_most_s: float
    share: float
    also: list[str]  # Other sites that are fixed with this one.
    source: str
    beneath: str
    called: str
    saves_time_s: float | None = None  # An estimate. Older profiles have only the bound.
    saves_step_s: float = 0
    callers: list[ProfileFrame] = field(default_factory=list)  # The nearest first.
    inside: list[ProfileFrame] = field(default_factory=list)  # The outermost first.


@dataclass
class ProfileStep:
    pid: int
    site: str  # One that is reached once in a step, if any is known.
    count: int
    time_s: float
    parts_s: dict[StepPart, float]  # Empty if the GPU was not traced.
    sleeps_at: str


@dataclass
class ProfileSite:
    site: str
    file: str
    line: int
    function: str
    source: str
    beneath: str
    called: str
    is_users: bool
    does: Activity
    cuda_calls: list[str]
    is_estimate: bool
    calls: int
    wall_s: float
    cpu_s: float
    gpu_idle_s: float | None
    callers: list[str] = field(default_factory=list)


@dataclass
class ProfileProcess:
    pid: int
    name: str
    cpu_s: float


@dataclass
class ProfileThread:
    name: str
    tid: int
    system_s: float
    sleeps: int
    pid: int
    cpu_s: float
    parts: dict[Part, float]  # Only those that it has.

    @property
    def label(self) -> str:
        return thread_label(self.name, self.tid, self.pid)

    @property
    def outside_s(self) -> float:
        return self.parts.get("outside", 0.0)


class Span(NamedTuple):
    lane: str
    kind: SpanKind
    label: str
    begin_us: float
    length_us: float

    @property
    def end_us(self) -> float:
        return self.begin_us + self.length_us

    @property
    def is_on_gpu(self) -> bool:
        return self.kind in ("kernel", "copy")


@dataclass
class TimelineWindow:
    pid: int
    spans: list[Span]


@dataclass
class Profile:
    format: int
    generator: str
    name: str
    date: str
    state: State
    skipped_s: float
    wall_s: float
    cpu_s: float
    cuda_wait_cpu_s: float
    cpu_parts_s: dict[Part, float]
    exec_saves_cpu_s: float
    uses_cuda: bool
    since_first_launch_s: float
    gpu_busy: float | None
    traced_s: float
    own_time_s: float
    own_cpu_s: float
    notes: list[str]
    findings: list[ProfileFinding]
    sites: list[ProfileSite]
    processes: list[ProfileProcess]
    threads: list[ProfileThread]
    timeline: list[TimelineWindow]
    step: ProfileStep | None = None
    accepted: list[ProfileFinding] = field(default_factory=list)
    is_capture_range: bool = False
    sees_steps: bool = False  # Older profiles were not searched for one.
