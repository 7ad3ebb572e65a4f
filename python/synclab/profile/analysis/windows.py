"""The traced steps: how much the GPU worked, and what the host did when it did not."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from synclab.profile.analysis.sites import Site
from synclab.profile.analysis.steps import Steps
from synclab.profile.recording.model import CudaCounts, TracedCall, TracedWork, Window

START_NS = 30_000  # On a free GPU, work begins within this time of its launch.
STAGED_BYTES_PER_NS = 35  # While the copy engine works, by NVML on an H200.
GAP_NS = 1000  # The GPU takes about this long between two kernels, even in a graph.
FULL_QUEUE = 600  # Operations ahead. A queue holds about 1,000.


def gaps_in(window: Window) -> list[tuple[int, int]]:
    """Finds when the GPU had nothing to run. Queued work may be waiting for another process."""
    queued = {call.correlation: call.end + START_NS for call in window.calls}
    ends = accumulate((work.end + GAP_NS for work in window.work), max)
    starts = (min(work.begin, queued.get(work.correlation, work.begin)) for work in window.work[1:])
    return [(end, start) for end, start in zip(ends, starts, strict=False) if start > end]


@dataclass
class GpuTime:
    """Sums over the windows."""

    windows: list[Window] = field(default_factory=list)
    span_ns: int = 0
    busy_ns: int = 0
    queued: int = 0  # The calls whose work that was.
    long_kernels_ns: int = 0
    serialised_ns: int = 0
    launches: int = 0
    behind_full_queue: int = 0


def staged(copy: TracedWork, site: Site) -> int:
    """A pageable copy's record includes the CPU's staging. This is when the GPU's part begins."""
    copies = site.copies.total
    crossing_ns = round(copies.bytes / max(copies.calls, 1) / STAGED_BYTES_PER_NS)
    return max(copy.begin, copy.end - GAP_NS - crossing_ns) if copies.bytes else copy.begin


def in_order(calls: list[TracedCall], stored: Window, sites: list[Site]) -> Window | None:
    """Gives these calls and their work, each in order, if there are any."""
    calls = sorted(calls, key=lambda call: call.begin)
    launched = {call.correlation: call for call in calls if sites[call.site].does != "pause"}
    work = sorted((w for w in stored.work if w.correlation in launched), key=lambda w: w.begin)
    if not work:
        return None
    work = [
        w._replace(begin=staged(w, sites[launched[w.correlation].site])) if w.pageable else w
        for w in work
    ]
    work.sort(key=lambda each: each.begin)
    # CUPTI's conversion of the GPU's clock can be microseconds off. No work precedes its call.
    if (early := max(launched[w.correlation].begin - w.begin for w in work)) > 0:
        work = [w._replace(begin=w.begin + early, end=w.end + early) for w in work]
    return Window(calls, work, stored.ranges)


def whole_steps(window: Window, marker: int) -> tuple[list[TracedCall], bool]:
    """A part of a step need not be like the whole, so the ends are left out where that can be."""
    marks = [index for index, call in enumerate(window.calls) if call.site == marker]
    if len(marks) < 2:
        return window.calls, False
    next_step = window.calls[marks[-1]].correlation  # The pause before it has that number too.
    return [c for c in window.calls[marks[0] : marks[-1]] if c.correlation != next_step], True


class Idle:
    """The time in which no stream had anything running, as a sum up to any moment."""

    def __init__(self, window: Window) -> None:
        gaps = gaps_in(window)
        self.begins, self.ends = [gap[0] for gap in gaps], [gap[1] for gap in gaps]
        self.before = [0, *accumulate(end - begin for begin, end in gaps)]

    def until(self, time_ns: int) -> int:
        begun = bisect_left(self.begins, time_ns)
        return self.before[begun] - max(self.ends[begun - 1] - time_ns, 0) if begun else 0

    def between(self, begin: int, end: int) -> int:
        return max(self.until(end) - self.until(begin), 0)


def on_busiest_gpu(window: Window) -> Window:
    """No run is shorter than its busiest GPU's work, so that GPU's idle time is what counts."""
    busy_ns: Counter[int] = Counter()
    for work in window.work:
        busy_ns[work.device] += work.end - work.begin
    ((busiest, _),) = busy_ns.most_common(1)
    return Window(window.calls, [work for work in window.work if work.device == busiest])


def count_work(window: Window, calls: list[TracedCall], cuda: CudaCounts, gpu: GpuTime) -> None:
    numbers = {call.correlation for call in calls}
    part = Window(window.calls, [work for work in window.work if work.correlation in numbers])
    if part.work:
        gpu.queued += len({work.correlation for work in part.work})
        part = on_busiest_gpu(part)
        span_ns = max(work.end for work in part.work) - part.work[0].begin
        gpu.span_ns += span_ns
        gpu.busy_ns += span_ns - sum(end - begin for begin, end in gaps_in(part))
        copies = {n for n, name in enumerate(cuda.names) if name == "[copy]"}
        long = [w for w in part.work if w.name not in copies and w.end - w.begin > START_NS]
        ends = accumulate((work.end for work in long), max, initial=0)
        after = zip(long, ends, strict=False)
        gpu.long_kernels_ns += sum(max(w.end - max(w.begin, end), 0) for w, end in after)


def count_calls(window: Window, sites: list[Site]) -> None:
    busiest = on_busiest_gpu(window)
    idle, ends = Idle(busiest), sorted(work.end for work in window.work)
    own_work = {work.correlation: work for work in window.work}
    first, last = busiest.work[0].begin, max(work.end for work in busiest.work)
    waited, since = None, first
    for call in window.calls:
        site = sites[call.site]
        if site.does == "launch" or call.begin < first or call.end >= last:
            continue
        traced, idle_ns = site.traced, idle.between(call.begin, call.end)
        traced.calls += 1
        traced.wall_ns += call.end - call.begin
        traced.idle_ns += idle_ns
        is_sleep = site.does == "pause" and site.is_asleep
        if waited and (is_sleep or site.does == "wait"):
            waited.idle_after_ns += idle.between(since, call.begin)
            waited.then_slept += is_sleep and idle_ns > (call.end - call.begin) / 2
            waited = None
        if site.does != "wait":
            continue
        waited, since = traced, call.end
        if own := own_work.get(call.correlation):
            earlier = bisect_right(ends, own.begin)
            free_at = max(call.begin, ends[earlier - 1] if earlier else 0)
            traced.copy_ns += max(max(call.end, own.end) - free_at, 0)
            traced.pageable += own.pageable
            traced.pinned += not own.pageable
        elif (done := bisect_right(ends, call.end)) and ends[done - 1] > call.begin:
            traced.late_ns.append(call.end - ends[done - 1])
        else:
            traced.found_idle += idle.between(call.begin - START_NS, call.begin) == START_NS


def count_awaited_copies(window: Window, sites: list[Site], cuda: CudaCounts) -> None:
    """A copy that is waited for at once was never meant to be asynchronous."""
    for call, after in pairwise(sorted(window.calls, key=lambda call: call.tid)):
        if cuda.sites[after.site].role in ("sync", "event_sync") and sites[call.site].copies.parts:
            sites[call.site].traced.then_waited += 1


def count_launches(window: Window, sites: list[Site], gpu: GpuTime) -> None:
    by_number = {work.correlation: work for work in reversed(window.work)}  # A graph's first.
    spacing = (window.work[-1].end - window.work[0].begin) / len(window.work)
    for call in window.calls:
        site, work = sites[call.site], by_number.get(call.correlation)
        if work and site.does != "pause":
            is_full = work.begin - call.end > FULL_QUEUE * spacing
            gpu.launches += 1
            gpu.behind_full_queue += is_full
            site.traced.queue_was_full += is_full
            site.traced.calls += site.does == "launch"


def count_serialised(
    window: Window, sites: list[Site], blocking: dict[int, int], gpu: GpuTime
) -> None:
    """Work in the default stream waits for every blocking stream, and they wait for it."""
    launched = {c.correlation: c for c in window.calls if sites[c.site].does != "pause"}
    held_up = 0
    for before, work in pairwise(window.work):
        call = launched.get(work.correlation)
        are_tied = (
            blocking.get(work.stream) == before.stream or blocking.get(before.stream) == work.stream
        )
        if call and are_tied and call.end < before.end <= work.begin:
            held_up += 1
            default = before if work.stream in blocking else work
            if default.correlation in launched:
                sites[launched[default.correlation].site].traced.on_default_stream += 1
    if held_up:
        by_stream: Counter[int] = Counter()
        for work in window.work:
            by_stream[work.stream] += work.end - work.begin
        gpu.serialised_ns += by_stream.total() - max(by_stream.values())


def read_windows(cuda: CudaCounts, sites: list[Site], steps: Steps) -> GpuTime:
    """Fills in what was traced of each site. The start-up is left out, if there are steps."""
    gpu = GpuTime()
    for is_wanted in (steps.has, lambda _: not steps.count):
        gpu.windows = gpu.windows or [
            window
            for stored in cuda.windows
            if (window := in_order([c for c in stored.calls if is_wanted(c.begin)], stored, sites))
        ]
    parts = [whole_steps(window, steps.marker) for window in gpu.windows]
    has_whole = any(is_whole for _, is_whole in parts)
    for window, (calls, is_whole) in zip(gpu.windows, parts, strict=True):
        if is_whole == has_whole:
            count_work(window, calls, cuda, gpu)
            count_serialised(window, sites, dict(cuda.streams), gpu)
        count_calls(window, sites)
        count_awaited_copies(window, sites, cuda)
        count_launches(window, sites, gpu)
    return gpu
