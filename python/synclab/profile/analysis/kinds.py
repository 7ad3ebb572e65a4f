"""The kinds of finding, each with its words and its lesson."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from synclab.stacks.frames import Place

# In the order of findings, a second of the run's time counts as this many of CPU: the CPU is
# usually spinning meanwhile, and `synclab exec` can give back only the CPU.
TIME_WEIGHT = 4


class Kind(NamedTuple):
    title: str
    lesson: str
    fix: str
    python_fix: str = ""


KindName = Literal[
    "spinning_wait", "spinning_event", "query_loop", "full_queue", "pageable_copy",
    "allocation_waits", "module_load", "small_waits", "no_overlap", "idle_wait", "launch_bound",
    "late_wake", "default_stream", "thread_stall", "busy_thread", "thread_pool", "polling_thread",
    "brief_tasks", "maybe_cuda", "cpu_quota",
]  # fmt: skip
KINDS: dict[KindName, Kind] = {
    "spinning_wait": Kind(
        "a wait that spins",
        "02",
        "Run it under synclab exec, or wait with synclab::Waiter.",
        "Run it under synclab exec.",
    ),
    "spinning_event": Kind(
        "an event that spins under BlockingSync",
        "02",
        "Create the event with cudaEventBlockingSync.",
        "Create the event with blocking=True (PyTorch) or block=True (CuPy).",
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
        "Pin the host buffer once (pin_memory(), cupyx.empty_pinned), and copy without blocking.",
    ),
    "allocation_waits": Kind(
        "a free or an allocation that waits",
        "06",
        "Allocate once and reuse the buffer, or use cudaMallocAsync and cudaFreeAsync.",
        "Leave the memory in its pool: no empty_cache() or free_all_blocks() in the loop.",
    ),
    "module_load": Kind(
        "a module load in mid-run",
        "06",
        "Load each module and launch each kernel once before the loop, and keep them.",
    ),
    "small_waits": Kind(
        "a wait after every small kernel",
        "05",
        "Queue many kernels, keep their results on the GPU, and wait once.",
        "Keep the value on the GPU, and read it once in many steps.",
    ),
    "no_overlap": Kind(
        "a wait after which the GPU stands idle",
        "07",
        "Prepare and queue the next work first, and wait afterwards.",
    ),
    "idle_wait": Kind("a wait on a device that was already idle", "05", "Remove the wait."),
    "launch_bound": Kind(
        "bound by launches",
        "05",
        "Capture the loop in a CUDA graph, or launch fewer and longer kernels.",
        "Capture the step in a CUDA graph (torch.cuda.graph, torch.compile), or batch the work.",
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
        "Give this work a stream of its own, or create the others with non_blocking=True.",
    ),
    "thread_stall": Kind(
        "a call that stalls other threads' launches",
        "10",
        "Allocate and load before the threads start, and reuse what they have.",
    ),
    "busy_thread": Kind(
        "CPU outside CUDA",
        "07",
        "If that is not work that you meant, look with a CPU profiler, such as perf or py-spy.",
    ),
    "thread_pool": Kind(
        "a thread pool, outside CUDA",
        "07",
        "A pool may spin between its jobs. Try OMP_WAIT_POLICY=PASSIVE, or OMP_NUM_THREADS=1.",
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
    cpu_s: float = 0  # What it costs.
    saves_cpu_s: float = 0  # A prediction for a spin, and otherwise at most.
    saves_time_s: float = 0  # An upper bound.
    also: list[str] = field(default_factory=list)

    @property
    def weight(self) -> float:
        return max(self.saves_cpu_s, TIME_WEIGHT * self.saves_time_s)
