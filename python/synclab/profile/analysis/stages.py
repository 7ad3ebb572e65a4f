"""When a process's start-up was over, and when it stopped using the GPU."""

import math
from dataclasses import dataclass, field

from synclab.profile.analysis.loops import loop_began_ns
from synclab.profile.recording.model import CudaCounts, Process, Recording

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

    @property
    def loop_s(self) -> float:
        return max(self.loop_ended_ns - self.loop_began_ns, 0) / 1e9

    def start_up_and_exit_s(self, tid: int, is_main: bool, outside_s: float) -> tuple[float, float]:
        start_up_s = min(max(self.at_loop_start.get(tid, 0), 0), outside_s)
        later_s = outside_s - max(self.at_loop_end.get(tid, 0), start_up_s)
        return start_up_s, min(max(later_s, 0), self.exit_s, math.inf if is_main else EXIT_S)


def launches_of(process: Process) -> CudaCounts | None:
    """Gives the process's counts, if it has launched anything."""
    return process.cuda if process.cuda and process.cuda.first_launch else None


def stages_of(process: Process, recording: Recording, first_loop_ns: int) -> Stages:
    """A process that launches nothing is starting up until the `first_loop_ns` of any other."""
    cuda, began_ns, ended_ns = launches_of(process), recording.began_ns, recording.ended_ns
    first_ns = loop_began_ns(cuda) if cuda else first_loop_ns
    noted_ns, at_end = process.when_last_active
    later = [outside for when_ns, outside in process.history if when_ns >= first_ns]
    all_of_it = {thread.tid: math.inf for thread in process.threads}
    at_start = {} if first_ns < began_ns else (later or [at_end or all_of_it])[0]
    if not cuda:
        return Stages(began_ns, began_ns, at_start)

    last_ns = max(ended_ns if t.in_since else t.last_call for t in cuda.threads)
    has_ended = process.has_ended or recording.state == "ended"
    exit_s = (PYTHON_EXIT_S if cuda.python else EXIT_S) * has_ended
    late_s = max(noted_ns - last_ns, 0) / 1e9  # The exit may have begun before that sample.
    at_end = {tid: cpu_s - late_s for tid, cpu_s in at_end.items()}
    return Stages(max(first_ns, began_ns), min(last_ns, ended_ns), at_start, at_end, exit_s)
