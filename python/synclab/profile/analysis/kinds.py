"""The kinds of finding, each with its words and its lesson."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from synclab.stacks.frames import Place

# In the order of findings, a second of the run's time counts as this many of one core's CPU, since
# a GPU costs about as much as so many cores.
TIME_WEIGHT = 20


class Kind(NamedTuple):
    title: str
    lesson: str
    fix: str  # In C++. `fixes` has the frameworks' own.


KindName = Literal[
    "spinning_wait", "spinning_event", "query_loop", "full_queue", "pageable_copy",
    "allocation_waits", "module_load", "small_waits", "no_overlap", "idle_wait", "launch_bound",
    "late_wake", "default_stream", "thread_stall", "busy_thread", "thread_pool", "polling_thread",
    "brief_tasks", "maybe_cuda", "cpu_quota", "unpinned_copy", "input_wait", "host_work",
    "failed_kernel", "wait_in_step",
]  # fmt: skip
SPINS = ("spinning_wait", "spinning_event", "full_queue", "query_loop")
WHATEVER_THEY_COST = ("failed_kernel", "wait_in_step")
OUTSIDE_CUDA = ("busy_thread", "thread_pool", "polling_thread", "brief_tasks", "maybe_cuda")
KINDS: dict[KindName, Kind] = {
    "spinning_wait": Kind(
        "a wait that spins",
        "02",
        "Run it under synclab exec, or wait with synclab::Waiter.",
    ),
    "spinning_event": Kind(
        "an event that spins under BlockingSync",
        "02",
        "Create the event with cudaEventBlockingSync.",
    ),
    "query_loop": Kind(
        "a query loop",
        "04",
        "Sleep between queries, wait on a blocking event, or use synclab exec --slow-polling.",
    ),
    "full_queue": Kind(
        "launches that spin in a full queue",
        "02",
        "Run it under synclab exec, or wait on a blocking event every few hundred launches.",
    ),
    "pageable_copy": Kind(
        "an async copy that blocks on pageable memory",
        "01",
        "Pin the host buffer once, with cudaMallocHost or cudaHostRegister.",
    ),
    "unpinned_copy": Kind(
        "a slow copy, from or to pageable memory",
        "01",
        "Pin the host buffer once, with cudaMallocHost or cudaHostRegister. Better still, keep the "
        "data on the GPU between steps.",
    ),
    "allocation_waits": Kind(
        "a free or an allocation that waits",
        "06",
        "Allocate once and reuse the buffer, or use cudaMallocAsync and cudaFreeAsync.",
    ),
    "module_load": Kind(
        "a module load in mid-run",
        "06",
        "Load each module and launch each kernel once before the loop, and keep them.",
    ),
    "small_waits": Kind(
        "a wait after every small kernel",
        "05",
        "Queue many kernels, keep their results on the GPU, and wait once. If the host tests each "
        "result, test every so often, or in a graph's WHILE node (lesson 12).",
    ),
    "no_overlap": Kind(
        "a wait after which the GPU stands idle",
        "07",
        "Queue the next work first, and wait afterwards. If that needs this result, move the "
        "host's part to the GPU (lesson 12), or else nothing can be gained.",
    ),
    "idle_wait": Kind("a wait on a device that was already idle", "05", "Remove the wait."),
    "launch_bound": Kind(
        "bound by launches",
        "05",
        "Capture the loop in a CUDA graph, or launch fewer and longer kernels.",
    ),
    "late_wake": Kind(
        "a sleeping wait that wakes too late for such short work",
        "09",
        "Run it under synclab exec, or leave BlockingSync off for these waits.",
    ),
    "default_stream": Kind(
        "streams serialised by the default stream",
        "06",
        "Give this work a stream of its own, or create the others with cudaStreamNonBlocking.",
    ),
    "thread_stall": Kind(
        "a call that stalls other threads' launches",
        "10",
        "Allocate and load before the threads start, and reuse what they have.",
    ),
    "wait_in_step": Kind(
        "a wait in the steps",
        "06",
        "Remove it, or list its place in the file of --accept.",
    ),
    "input_wait": Kind(
        "the GPU waits for its input",
        "07",
        "Give the loader more workers and let it prefetch, or prepare the data once.",
    ),
    "host_work": Kind(
        "the GPU waits for the host's own work",
        "07",
        "Make that work faster or rarer, move it to the GPU, or do it a step ahead in a thread.",
    ),
    "failed_kernel": Kind(
        "a kernel failed, so the times here mean little",
        "00",
        "Check each call's result, and cudaGetLastError after a launch. An earlier kernel may be "
        "the cause: compute-sanitizer names its line.",
    ),
    "busy_thread": Kind(
        "CPU outside CUDA",
        "07",
        "If that is not work that you meant, look with a CPU profiler, such as perf or py-spy.",
    ),
    "thread_pool": Kind(
        "a thread pool, outside CUDA",
        "07",
        "If they spin between their jobs, let them block, or start fewer.",
    ),
    "polling_thread": Kind(
        "a loop of system calls, outside CUDA",
        "04",
        "If it polls, block on what it waits for, or sleep for longer between looks.",
    ),
    "brief_tasks": Kind(
        "many brief threads or processes",
        "07",
        "Start fewer and keep them. If a loop starts them to poll, let it sleep in between.",
    ),
    "maybe_cuda": Kind(
        "CPU that may be CUDA's spinning, or not",
        "02",
        "Start the program under synclab profile to find out, or try it under synclab exec.",
    ),
    "cpu_quota": Kind(
        "throttled by a CPU quota",
        "07",
        "Raise the container's CPU limit, or use less: every spinning thread counts against it.",
    ),
}


@dataclass
class Candidate:
    """What a rule has found in one process. It may yet be merged, or be too small to report."""

    kind: KindName
    place: Place
    cost: str  # In words.
    fix: str = ""  # Where the kind's own will not do.
    cpu_s: float = 0  # What it costs.
    saves_cpu_s: float = 0  # A prediction for a spin, and otherwise at most.
    saves_time_s: float = 0  # An estimate, for the whole run.
    at_most_s: float = 0
    steps: float = 0
    also: list[Place] = field(default_factory=list)

    def is_accepted(self, accepts: Callable[[Place], bool]) -> bool:
        """Each of its lines must be, by itself, by a caller or by a library's line beneath."""
        places = (self.place, *self.also)
        return all(any(map(accepts, (p, *p.callers, *p.inside))) for p in places)

    @property
    def weight(self) -> float:
        if self.kind == "failed_kernel":
            return math.inf
        return max(self.saves_cpu_s, TIME_WEIGHT * self.saves_time_s)
