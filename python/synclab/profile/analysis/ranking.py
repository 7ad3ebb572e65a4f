"""Merges the rules' candidates, orders them, and leaves out the small ones."""

from collections.abc import Iterator
from dataclasses import replace

from synclab.profile.analysis.kinds import KINDS, SPINS, WHATEVER_THEY_COST, Candidate
from synclab.profile.analysis.model import ProfileFinding, ProfileFrame
from synclab.profile.analysis.stages import Stages
from synclab.profile.words import seconds
from synclab.stacks.frames import Place

SMALLEST_SHARE = 0.03  # A smaller finding is left out.
SMALLEST_S = 0.02


def side_by_side(stages: list[Stages]) -> float:
    """Tells how many of these processes' loops ran at once, on average."""
    covered_s, until_ns = 0.0, 0
    for each in sorted(stages, key=lambda each: each.loop_began_ns):
        covered_s += max(each.loop_ended_ns - max(each.loop_began_ns, until_ns), 0) / 1e9
        until_ns = max(until_ns, each.loop_ended_ns)
    return sum(each.loop_s for each in stages) / covered_s if covered_s else 1


def merged_findings(by_process: list[list[Candidate]], stages: list[Stages]) -> list[Candidate]:
    """CPU adds up. So does time, but not over processes that run side by side."""
    groups: dict[tuple[str, Place | str], list[tuple[int, Candidate]]] = {}
    for number, findings in enumerate(by_process):
        for finding in findings:
            # Whoever calls a line that spins, the fix is the same.
            place = finding.place.site if finding.kind in SPINS else finding.place
            groups.setdefault((finding.kind, place), []).append((number, finding))
    merged = []
    for group in groups.values():
        numbers = {number for number, _ in group}
        times = [sum(f.saves_time_s for n, f in group if n == one) for one in numbers]
        bounds = [max(f.at_most_s for n, f in group if n == one) for one in numbers]
        at_once = side_by_side([stages[number] for number in numbers if number < len(stages)])
        largest = max((finding for _, finding in group), key=lambda finding: finding.weight)
        cpu_s, elsewhere = sum(finding.cpu_s for _, finding in group), ""
        if len(numbers) > 1:
            elsewhere = f" (in one of {len(numbers)} processes)"
        elif cpu_s > (1 + SMALLEST_SHARE) * largest.cpu_s:
            elsewhere = f". With the line's other calls, the CPU is {seconds(cpu_s)}"
        merged.append(
            replace(
                largest,
                cost=largest.cost + elsewhere,
                cpu_s=cpu_s,
                saves_cpu_s=sum(finding.saves_cpu_s for _, finding in group),
                saves_time_s=max(*times, sum(times) / at_once),
                at_most_s=max(*bounds, sum(bounds) / at_once),
                steps=largest.steps * len(numbers) / at_once,
            )
        )
    return sorted(merged, key=lambda finding: -finding.weight)


def frames(places: tuple[Place, ...]) -> list[ProfileFrame]:
    return [ProfileFrame(place.site, place.function, place.source) for place in places]


def reported(
    findings: list[Candidate], steps_s: float, active_s: float, span_s: float
) -> Iterator[ProfileFinding]:
    """`steps_s` is the time of the steps, and `active_s` the run's, both less the sleeps."""
    for finding in findings:
        kind, largest_s = KINDS[finding.kind], max(finding.saves_cpu_s, finding.saves_time_s)
        whole_s = min(span_s, max(active_s, largest_s)) or span_s
        least_s = max(SMALLEST_SHARE * min(steps_s or whole_s, whole_s), SMALLEST_S)
        if largest_s >= least_s or finding.kind in WHATEVER_THEY_COST:
            yield ProfileFinding(
                kind=finding.kind,
                site=finding.place.site,
                lesson=kind.lesson,
                title=kind.title,
                cost=f"{finding.cost}.",
                fix=finding.fix or kind.fix,
                cpu_s=finding.cpu_s,
                saves_cpu_s=finding.saves_cpu_s,
                saves_time_at_most_s=min(max(finding.at_most_s, finding.saves_time_s), span_s),
                share=min(largest_s / whole_s, 1),
                also=list(
                    dict.fromkeys(p.site for p in finding.also if p.site != finding.place.site)
                )[:5],
                source=finding.place.source,
                beneath=finding.place.beneath,
                called=finding.place.called,
                saves_time_s=min(finding.saves_time_s, span_s),
                saves_step_s=finding.saves_time_s / finding.steps if finding.steps else 0,
                callers=frames(finding.place.callers),
                inside=frames(finding.place.inside),
            )
