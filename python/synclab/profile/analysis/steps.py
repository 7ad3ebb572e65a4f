"""Finds the step that a process repeats."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import mean, median_low, mode
from typing import NamedTuple

from synclab.profile.analysis.streaks import (
    FEW,
    LASTING,
    RAREST,
    after_tuning,
    is_marking,
    lasting_streaks,
    length_ns,
    timing_sites,
    tuning_ended_ns,
)
from synclab.profile.recording.model import ByPhase, CallCounts, CudaCounts, Streak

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

    def comes_round(self, site: CallCounts) -> bool:
        """Tells whether it is called throughout. A load's cycles all hold a novelty."""
        queued = site.cycle_queued.total if site.is_load else self.sum(site.cycle_queued)
        return queued > self.count * self.queued / 2

    def sum(self, counts: ByPhase) -> int:
        return counts.total if self.reloads else counts.in_steps

    def untraced(self, counts: ByPhase, calls: ByPhase) -> float:
        """Gives the sum over the steps. A traced call is slower, so the others' mean stands in."""
        is_typical = calls.running >= FEW and counts.running >= LASTING * counts.in_steps
        if is_typical and not self.reloads:
            return counts.running * calls.in_steps / calls.running
        return self.sum(counts)


def has_place(site: CallCounts) -> bool:
    """A library's own thread has none. In an installed program, no line is the user's."""
    return site.place.is_users or site.place.line > 0


def keeps_loading(site: CallCounts, clean: Steps | None, ended_ns: int) -> bool:
    if (cycles := site.calls.total - 1) < FEW or not site.cycle_queued.total * site.cycle_ns.total:
        return False
    if is_marking(site) and has_place(site):
        # A warm-up of several shapes is such a loop too, but far more `clean` steps follow it.
        is_warm_up = clean and LASTING * clean.count > cycles
        return site.calls.start_up > max(FEW, LASTING * cycles) and not is_warm_up
    # The first step's lazy loads repeat a site too, so these must go on to the end.
    return site.is_load and ended_ns - site.last_call < 2 * site.cycle_ns.total / cycles


def reloading(
    cuda: CudaCounts, clean: Steps | None, longest_ns: int, tuned_ns: int
) -> Steps | None:
    """Finds a loop that keeps loading modules, as one does whose shapes keep changing."""
    ended_ns = max((site.last_call for site in cuda.sites if site.rounds >= FEW), default=0)
    ended_ns = max([ended_ns, *(streak.end for streak in cuda.streaks)])
    sites = [s for s in cuda.sites if s.last_call > tuned_ns and keeps_loading(s, clean, ended_ns)]
    if not sites:
        return None
    most = max(site.cycle_queued.total for site in sites)
    sites = [site for site in sites if site.cycle_queued.total > most / 2]
    if waits := list(filter(is_marking, sites)):
        # Most of its cycles load, and few others do. The shorter its span, the less is start-up.
        site = max(waits, key=lambda s: s.calls.start_up**2 / s.calls.total / s.cycle_ns.total)
    else:  # A step may load several.
        site = min(sites, key=lambda site: site.calls.total)
    cycles, span_ns = site.calls.total - 1, site.cycle_ns.total
    if longest_ns >= LASTING * span_ns:
        return None
    stretch, queued = Stretch(site.last_call - span_ns, site.last_call), site.cycle_queued.total
    return Steps([stretch], cycles, span_ns / cycles, queued / cycles, cuda.sites.index(site), True)


def is_regular(seen_at: list[int]) -> bool:
    """A line that launches in bursts, as one that saves a picture may, is not once in a step."""
    gaps = [later - earlier for earlier, later in pairwise(seen_at)]
    return bool(gaps) and median_low(gaps) > mean(gaps) / 2


def launched_in_a_step(cuda: CudaCounts, steady: Steps) -> tuple[int, float]:
    """Gives a launch that the windows saw once in a step, and what was queued for each."""
    calls = (call for window in cuda.windows for call in window.calls if steady.has(call.begin))
    sites = (call.site for call in calls)
    queuing = [n for n in sites if cuda.sites[n].role in QUEUING and cuda.sites[n].how != "pause"]
    # A launch that was slow has a site of its own. Where only those have a place, it is by chance.
    launches: dict[tuple[str, str], list[int]] = {}
    for index, number in enumerate(queuing):
        site = cuda.sites[number]
        if site.role in ("launch", "graph") and (site.how == "plain" or has_place(site)):
            launches.setdefault((site.place.site, site.place.beneath), []).append(index)
    lines = sorted(launches.values(), key=len)
    if not (lines := [line for line in lines if len(line) >= min(FEW, len(lines[-1]))]):
        return -1, 1
    lines = list(filter(is_regular, lines)) or lines
    rarest = lines[int(RAREST * len(lines))]
    return mode(queuing[index] for index in rarest), len(queuing) / len(rarest)


def each_queued_ns(steady: Steps, streaks: list[Streak]) -> float:
    queued = ByPhase.sum(streak.queued for streak in streaks)
    wall_ns = ByPhase.sum(streak.wall_ns for streak in streaks)
    return steady.untraced(wall_ns, queued) / max(queued.in_steps, 1)


def by_waits(
    cuda: CudaCounts, steady: Steps, streaks: list[Streak], least: float, timing: set[int]
) -> Steps | None:
    """Of the sites that come round throughout, the most frequent that is in no inner loop, where
    it would queue less than the `least` of a step."""
    found, steady_ns = [], sum(map(length_ns, streaks))
    for number, site in enumerate(cuda.sites):
        calls, cycles_ns = site.calls.in_steps, site.cycle_ns.in_steps
        if is_marking(site) and calls > 1 and cycles_ns > steady_ns / 2 and steady.has_site(site):
            # An irregular cycle is more often traced if it is long, so time goes with the work.
            queued, timed = site.cycle_queued.in_steps / calls, site.cycle_queued.running
            step_ns = (
                steady.untraced(site.cycle_ns, site.cycle_queued if timed else site.calls) / calls
            )
            if cycles_ns > 2 * steady_ns:  # Most of that time was in a warm-up.
                step_ns = queued * each_queued_ns(steady, streaks)
            steps = Steps(
                steady.stretches, calls * max(steady_ns / cycles_ns, 1), step_ns, queued, number
            )
            if queued > (1 - LASTING) * least:
                found.append(steps)
    if not found:
        return None
    best = max(found, key=lambda steps: (steps.marker not in timing, steps.count))
    # Calls with no launch between them, such as the uploads of one batch, are in one step.
    site = cuda.sites[best.marker]
    row = max(round(site.calls.total / site.rounds), 1) if site.rounds >= FEW else 1
    return replace(
        best, count=best.count / row, step_ns=best.step_ns * row, queued=best.queued * row
    )


def by_launches(steady: Steps, streaks: list[Streak], marker: int, in_step: float) -> Steps | None:
    if (count := sum(streak.queued.in_steps for streak in streaks) / in_step) < FEW:
        return None
    return Steps(
        steady.stretches, count, in_step * each_queued_ns(steady, streaks), in_step, marker
    )


def steps_of(cuda: CudaCounts, began_ns: int, ended_ns: int) -> Steps:
    timing = timing_sites(cuda)
    tuned_ns = tuning_ended_ns(cuda, timing)
    lasting = lasting_streaks(after_tuning(cuda, timing, tuned_ns))
    longest_ns = max(map(length_ns, lasting), default=0)
    steady = Steps([Stretch(streak.begin, streak.end) for streak in lasting])
    last_ns = max((ended_ns if t.in_since else t.last_call for t in cuda.threads), default=0)
    marker, in_step = launched_in_a_step(cuda, steady)
    clean = by_waits(cuda, steady, lasting, in_step, timing)
    first_ns = max(cuda.first_launch, began_ns, tuned_ns)
    return (
        reloading(cuda, clean, longest_ns, tuned_ns)
        or clean
        or by_launches(steady, lasting, marker, in_step)
        or Steps([Stretch(first_ns, min(last_ns, ended_ns))])
    )
