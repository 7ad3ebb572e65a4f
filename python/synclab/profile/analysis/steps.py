"""Finds the step that a process repeats. tools/profile/steps.hpp explains streaks and cycles."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from synclab.profile.recording.model import ByPhase, CallCounts, CudaCounts, Streak

FEW = 5  # Fewer repeats than this are not yet a loop, and give no mean to rely on.
LASTING = 1 / 4  # Of the heaviest streak's length and work. Less is a warm-up, or an autotuner.
RAREST = 1 / 10  # Of the sites that launch. So many may be for logging, and rarer than the step.
MARKING = ("sync", "event_sync", "copy", "async_copy", "graph")
QUEUING = ("launch", "graph", "copy", "async_copy")


class Stretch(NamedTuple):
    begin: int
    end: int


@dataclass(frozen=True)
class Steps:
    """With no `count`, nothing repeats, and the one stretch is all of the process's work."""

    stretches: list[Stretch] = field(default_factory=list)
    count: float = 0
    step_ns: float = 0  # Untraced, where enough steps were.
    queued: float = 0  # In a step.
    marker: int = -1  # The site that is called once in a step.
    reloads: bool = False  # Every step loads a module, so the library took all for start-up.

    @property
    def loop_ns(self) -> float:
        return self.count * self.step_ns

    def has(self, time_ns: int) -> bool:
        return any(begin <= time_ns <= end for begin, end in self.stretches)

    def has_site(self, site: CallCounts) -> bool:
        """One that is called only as the steps begin, as an allocation is, is still start-up."""
        return any(
            site.first_call <= end and site.last_call > begin + LASTING * (end - begin)
            for begin, end in self.stretches
        )

    def sum(self, counts: ByPhase) -> int:
        return counts.total if self.reloads else counts.in_steps

    def untraced(self, counts: ByPhase, calls: ByPhase) -> float:
        """Gives the sum over the steps. A traced call is slower, so the others' mean stands in."""
        is_typical = calls.running >= FEW and counts.running >= LASTING * counts.in_steps
        if is_typical and not self.reloads:
            return counts.running * calls.in_steps / calls.running
        return self.sum(counts)


def length_ns(streak: Streak) -> int:
    return streak.end - streak.begin


def weight(streak: Streak) -> int:
    return length_ns(streak) * streak.queued.total


def lasting_streaks(streaks: list[Streak]) -> list[Streak]:
    """Gives the heaviest and its like. An autotuner's may be heavy too, but compiling follows."""
    if not (heaviest := max(streaks, key=weight, default=None)):
        return []
    lasting: list[Streak] = []
    for streak in reversed(streaks):
        gap_ns = lasting[0].begin - streak.end if streak.begin < heaviest.begin else 0
        if gap_ns <= length_ns(streak) and weight(streak) >= LASTING**2 * weight(heaviest):
            lasting.insert(0, streak)
    return lasting


def reloading(cuda: CudaCounts, longest_ns: int) -> Steps | None:
    """An autotuner loads modules in a loop too, but the program's work follows it."""
    ended_ns = max((site.last_call for site in cuda.sites if site.rounds >= FEW), default=0)
    ended_ns = max([ended_ns, *(streak.end for streak in cuda.streaks)])
    for number, site in enumerate(cuda.sites):
        cycles, span_ns = site.calls.total - 1, site.cycle_ns.total
        is_load = site.role == "load" or site.how == "loading"
        if is_load and cycles >= FEW and longest_ns < LASTING * span_ns:
            step_ns, queued = span_ns / cycles, site.cycle_queued.total / cycles
            if ended_ns - site.last_call < 2 * step_ns and queued:
                stretch = Stretch(site.last_call - span_ns, site.last_call)
                return Steps([stretch], cycles, step_ns, queued, number, reloads=True)
    return None


def launched_in_a_step(cuda: CudaCounts, steady: Steps) -> tuple[int, float]:
    """Gives a launch that the windows saw once in a step, and what was queued for each."""
    calls = (call for window in cuda.windows for call in window.calls if steady.has(call.begin))
    seen = Counter(call.site for call in calls)
    queuing = [n for n in seen if cuda.sites[n].role in QUEUING and cuda.sites[n].how != "pause"]
    launches: dict[tuple[str, str], list[int]] = {}  # A launch that was slow has a site of its own.
    for number in queuing:
        if cuda.sites[number].role in ("launch", "graph"):
            place = cuda.sites[number].place
            launches.setdefault((place.site, place.beneath), []).append(number)
    counts = sorted(
        (sum(seen[n] for n in each), max(each, key=lambda n: seen[n])) for each in launches.values()
    )
    if not (counts := [each for each in counts if each[0] >= min(FEW, counts[-1][0])]):
        return -1, 1
    count, marker = counts[int(RAREST * len(counts))]
    return marker, sum(seen[number] for number in queuing) / count


def by_waits(cuda: CudaCounts, steady: Steps, steady_ns: int, least_queued: float) -> Steps | None:
    """Of the sites that come round throughout, the most frequent that is in no inner loop."""
    found = []
    for number, site in enumerate(cuda.sites):
        calls = site.calls.in_steps
        is_marking = site.role in MARKING and site.how in ("plain", "slow")
        lasts = site.cycle_ns.in_steps > steady_ns / 2 and steady.has_site(site)
        if is_marking and lasts and calls > 1:
            # An irregular cycle is more often traced if it is long, so time goes with the work.
            queued, timed = site.cycle_queued.in_steps / calls, site.cycle_queued.running
            untraced_ns = steady.untraced(site.cycle_ns, site.cycle_queued if timed else site.calls)
            count = calls * max(steady_ns / site.cycle_ns.in_steps, 1)
            found.append(Steps(steady.stretches, count, untraced_ns / calls, queued, number))
    outer = [steps for steps in found if steps.queued > (1 - LASTING) * least_queued]
    return max(outer, key=lambda steps: steps.count, default=None)


def by_launches(steady: Steps, streaks: list[Streak], marker: int, in_step: float) -> Steps | None:
    queued = ByPhase.sum(streak.queued for streak in streaks)
    if (count := queued.in_steps / in_step) < FEW:
        return None
    loop_ns = steady.untraced(ByPhase.sum(streak.wall_ns for streak in streaks), queued)
    return Steps(steady.stretches, count, loop_ns / count, in_step, marker)


def steps_of(cuda: CudaCounts, began_ns: int, ended_ns: int) -> Steps:
    lasting = lasting_streaks(cuda.streaks)
    longest_ns = max(map(length_ns, lasting), default=0)
    steady = Steps([Stretch(streak.begin, streak.end) for streak in lasting])
    last_ns = max((ended_ns if t.in_since else t.last_call for t in cuda.threads), default=0)
    marker, in_step = launched_in_a_step(cuda, steady)
    return (
        reloading(cuda, longest_ns)
        or by_waits(cuda, steady, sum(map(length_ns, lasting)), in_step)
        or by_launches(steady, lasting, marker, in_step)
        or Steps([Stretch(max(cuda.first_launch, began_ns), min(last_ns, ended_ns))])
    )
