"""The findings in a step's pauses: the GPU is idle, and no thread is in CUDA."""

from collections import Counter
from collections.abc import Iterator

from synclab.profile.analysis.evidence import at_place, in_a_step
from synclab.profile.analysis.host_findings import Worker
from synclab.profile.analysis.kinds import Candidate
from synclab.profile.analysis.model import StepPart
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.words import percent
from synclab.stacks.frames import Place

FASTER = 1 / 2  # How far the host's own work can be cut is unknown. The saving is for this part.


def idle_by_line(usage: CudaUsage, wanted: StepPart) -> list[tuple[Place, float, bool]]:
    """Gives each place, its idle time, and whether it is only the call that ended the pause."""
    totals: dict[tuple[Place, bool], float] = {}
    for pause in usage.in_steps("pause"):
        if not pause.is_compiling and (cause := usage.causes_of(pause).get(wanted)):
            key = cause[1] or pause.place, not cause[1]
            totals[key] = totals.get(key, 0) + cause[0]
    return sorted(((p, ns, is_next) for (p, is_next), ns in totals.items()), key=lambda r: -r[1])


def pause_findings(usage: CudaUsage, workers: list[Worker]) -> Iterator[Candidate]:
    def lost(idle_ns: float) -> str:
        return f"{in_a_step(idle_ns, usage)} a step ({percent(idle_ns, usage.steps.loop_ns)})"

    loaders = [worker for worker in workers if worker.loads_data]
    for place, idle_ns, _ in idle_by_line(usage, "input"):
        cost = f"The GPU stands idle for {lost(idle_ns)} while this line waits for a batch"
        if loaders:
            cost += f". The loader's workers use {percent(sum(w.cores for w in loaders))} of a core"
        lines = Counter(
            w.place.site for w in loaders if w.place and w.place.site != place.site
        ).most_common(1)
        yield at_place(
            place,
            usage,
            "input_wait",
            cost + (f", mostly at {lines[0][0]}" if lines else ""),
            idle_ns,
        )
    for place, idle_ns, is_next in idle_by_line(usage, "host"):
        where = "before this line" if is_next else "mostly on this line"
        cost = f"The GPU stands idle for {lost(idle_ns)} while the host works, {where}"
        yield at_place(place, usage, "host_work", cost, FASTER * idle_ns)
