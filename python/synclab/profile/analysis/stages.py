"""When a process's start-up was over, and when it stopped using the GPU."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field

from synclab.profile.analysis.steps import Steps
from synclab.profile.recording.model import Process, Recording

# An exit takes this long, at most. Linux charges the end of a context to whichever thread is last.
EXIT_S, PYTHON_EXIT_S = 0.4, 1.5


@dataclass(frozen=True)
class Stages:
    """Times are on the recording's clock. CPU is what a thread had used outside CUDA by then."""

    loop_began_ns: int
    loop_ended_ns: int
    at_loop_start: dict[int, float] = field(default_factory=dict)
    at_loop_end: dict[int, float] = field(default_factory=dict)
    exit_s: float = 0  # The most that counts as the main thread's exit.
    steps_ended_ns: int = 0

    @property
    def loop_s(self) -> float:
        return max(self.loop_ended_ns - self.loop_began_ns, 0) / 1e9

    def start_up_and_exit_s(self, tid: int, is_main: bool, outside_s: float) -> tuple[float, float]:
        start_up_s = min(max(self.at_loop_start.get(tid, 0), 0), outside_s)
        later_s = outside_s - max(self.at_loop_end.get(tid, 0), start_up_s)
        return start_up_s, min(max(later_s, 0), self.exit_s, math.inf if is_main else EXIT_S)


def outside_at(process: Process, time_ns: int) -> dict[int, float]:
    """Gives the CPU that each thread had used outside CUDA. Before the first reading it is that."""
    history = process.history
    if (index := bisect_left(history, time_ns, key=lambda entry: entry.when_ns)) == len(history):
        last = max([*history[-1:], process.when_last_active], key=lambda entry: entry.when_ns)
        is_all = not last.by_tid_s or (process.has_ended and not process.cuda)
        return {thread.tid: thread.cpu_s for thread in process.threads} if is_all else last.by_tid_s
    if not index:
        return history[0].by_tid_s
    (earlier_ns, earlier), (later_ns, later) = history[index - 1 : index + 1]
    back = (later_ns - time_ns) / (later_ns - earlier_ns)
    return {tid: cpu_s - back * (cpu_s - earlier.get(tid, 0)) for tid, cpu_s in later.items()}


def stages_of(process: Process, steps: Steps | None, recording: Recording, first_ns: int) -> Stages:
    """A process that launches nothing is starting up until the `first_ns` of any other's steps."""
    cuda, began_ns, ended_ns = process.cuda, recording.began_ns, recording.ended_ns
    first_ns = steps.stretches[0].begin if steps else first_ns
    at_start = {} if first_ns <= began_ns else outside_at(process, first_ns)
    if not cuda or not steps:
        return Stages(began_ns, began_ns, at_start)

    last_ns = max(ended_ns if t.in_since else t.last_call for t in cuda.threads)
    has_ended = process.has_ended or recording.state == "ended"
    exit_s = (PYTHON_EXIT_S if cuda.python else EXIT_S) * has_ended
    noted_ns, at_end = process.when_last_active
    late_s = max(noted_ns - last_ns, 0) / 1e9  # The exit may have begun before that sample.
    at_end = {tid: cpu_s - late_s for tid, cpu_s in at_end.items()}
    last_ns = min(last_ns, ended_ns)
    steps_ended_ns = max(steps.stretches[-1].end, min(first_ns + int(steps.loop_ns), last_ns))
    return Stages(max(first_ns, began_ns), last_ns, at_start, at_end, exit_s, steps_ended_ns)
