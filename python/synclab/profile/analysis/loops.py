"""Which of a process's loops is the program's own, and which only set it up."""

from typing import NamedTuple

from synclab.profile.recording.model import CallCounts, CudaCounts

LASTING = 0.2  # Of the time for which the longest loop ran.
ROUNDS_FOR_A_LOAD = 10  # An autotuner loads a module more often than this.
LAST_PART = 0.1  # Of a loop.
FOLLOWED_BY = 0.1  # Of a loop's time. So much work, at least, comes after an autotuner's.
MAX_IN_LOADS = 0.15  # Of a loop's time. If the loads themselves take more, they are a finding.
INSIDE = 0.8


class Loop(NamedTuple):
    began_ns: int
    ended_ns: int
    rounds: int

    @property
    def length_ns(self) -> int:
        return self.ended_ns - self.began_ns

    def lies_in(self, others: list["Loop"]) -> bool:
        shared = (min(self.ended_ns, o.ended_ns) - max(self.began_ns, o.began_ns) for o in others)
        return any(shared_ns >= INSIDE * self.length_ns for shared_ns in shared)


def is_tuning(loop: Loop, loads: list[CallCounts], work_ended_ns: int) -> bool:
    """A compiler or an autotuner loads new kernels up to its end, and then the work begins."""
    since_ns = loop.ended_ns - LAST_PART * loop.length_ns
    late = [site for site in loads if since_ns <= site.last_call <= loop.ended_ns]
    return (
        ROUNDS_FOR_A_LOAD * sum(site.calls.total for site in late) > loop.rounds
        and sum(site.wall_ns.total for site in late) < MAX_IN_LOADS * loop.length_ns
        and work_ended_ns - loop.ended_ns >= FOLLOWED_BY * loop.length_ns
    )


def loop_of(site: CallCounts) -> Loop:
    return Loop(site.looping or site.last_call, site.last_call, site.rounds)


def lasting_loops(cuda: CudaCounts) -> list[Loop]:
    loops = [loop_of(site) for site in cuda.sites if site.looping]
    longest_ns = max((loop.length_ns for loop in loops), default=0)
    return [loop for loop in loops if loop.length_ns >= LASTING * longest_ns]


def tuning_loops(cuda: CudaCounts) -> list[Loop]:
    loads = [s for s in cuda.sites if s.role == "load" and "Unload" not in s.call]
    # The exit makes calls too, but has no loop and launches nothing.
    working = (s.last_call for s in cuda.sites if s.looping or s.how == "slow")
    work_ended_ns = max(working, default=0)
    return [loop for loop in lasting_loops(cuda) if is_tuning(loop, loads, work_ended_ns)]


def loop_began_ns(cuda: CudaCounts) -> int:
    """Setting up has loops too. The program's own is the first that lasted, and did not tune."""
    tuning = tuning_loops(cuda)
    beginnings = [loop.began_ns for loop in lasting_loops(cuda) if not loop.lies_in(tuning)]
    if tuning:  # What follows it may be brief, or never wait.
        beginnings.append(max(loop.ended_ns for loop in tuning))
    return min(beginnings, default=cuda.first_launch)
