"""What the GPU did in the traced windows: when it stood idle, and which call that goes with."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from synclab.profile.analysis.sites import Site
from synclab.profile.recording.model import CudaCounts, Role, TracedCall, Window

LONG_IDLE_NS = 50_000  # A wait that comes this long after the work has ended was not needed.
BESIDE_NS = 20_000  # So much of the time before a call is its line's.
START_NS = 30_000  # On a free GPU, work begins within this time of its launch.
STARVED_NS = 250_000  # A longer gap is the program's own work, and not a launch's cost.
FULL_QUEUE = 600  # Operations ahead. A queue holds about 1,000.


def gaps_in(window: Window) -> list[tuple[int, int]]:
    """Finds when the GPU had nothing to run. Queued work may be waiting for another process."""
    queued = {call.correlation: call.end + START_NS for call in window.calls}
    ends = accumulate((work.end for work in window.work), max)
    starts = (min(work.begin, queued.get(work.correlation, work.begin)) for work in window.work[1:])
    return [(end, start) for end, start in zip(ends, starts, strict=False) if start > end]


@dataclass
class GpuTime:
    """Sums over the windows."""

    windows: list[Window] = field(default_factory=list)
    span_ns: int = 0
    busy_ns: int = 0
    starved_ns: int = 0  # Idle between launches that came one after another.
    serialised_ns: int = 0
    launches: int = 0
    behind_full_queue: int = 0

    def share(self, length_ns: int) -> float:
        return length_ns / self.span_ns if self.span_ns else 0


def ordered_window(stored: Window, since_ns: int) -> Window | None:
    """Gives the calls from that time on and their work, each in order, if there are any."""
    calls = sorted((call for call in stored.calls if call.begin >= since_ns), key=lambda c: c.begin)
    launched = {call.correlation: call for call in calls}
    first = min(launched, default=0)
    work = sorted((w for w in stored.work if w.correlation >= first), key=lambda w: w.begin)
    if not calls or not work:
        return None
    # CUPTI's conversion of the GPU's clock can be microseconds off. No work precedes its call.
    early = max(
        (launched[w.correlation].begin - w.begin for w in work if w.correlation in launched),
        default=0,
    )
    if early > 0:
        work = [w._replace(begin=w.begin + early, end=w.end + early) for w in work]
    return Window(calls, work)


class Gaps:
    """Shares out the time in which no stream had anything running.

    A gap is the first wait's that was under way in it, except for the time of later calls.
    """

    def __init__(self, window: Window) -> None:
        self.spans = gaps_in(window)
        self.begins, self.ends = [g[0] for g in self.spans], [g[1] for g in self.spans]
        self.idle_until = [0, *accumulate(end - begin for begin, end in self.spans)]
        self.owners: dict[int, tuple[Site, int]] = {}  # With the place of its entry.
        self.last: dict[int, int] = {}  # The end of the latest call in it.

    def during(self, call: TracedCall) -> range:
        return range(bisect_right(self.ends, call.begin), bisect_right(self.begins, call.end))

    def found_idle(self, call: TracedCall, site: Site) -> bool:
        during = self.during(call)
        if not during or self.begins[during[0]] > call.begin:
            return False
        owner = self.owners.get(during[0], (site, 0))[0]
        return owner is not site or call.begin - self.begins[during[0]] > LONG_IDLE_NS

    def charge(self, call: TracedCall, site: Site) -> None:
        idle = site.traced.idle_ns
        idle.append(0)
        for index in self.during(call):
            begin, end = self.spans[index]
            since = max(call.begin, begin)
            if index in self.last and call.begin - self.last[index] < BESIDE_NS:
                since = max(self.last[index], begin)
            own_ns = max(min(call.end, end) - since, 0)
            if index in self.owners:
                owner, entry = self.owners[index]
                own_ns = min(own_ns, owner.traced.idle_ns[entry])
                owner.traced.idle_ns[entry] -= own_ns
                idle[-1] += own_ns
            elif site.does != "slow_launch":
                self.owners[index] = site, len(idle) - 1
                idle[-1] += end - begin
            self.last[index] = call.end

    def starved_ns(self) -> int:
        lengths = (b - a for index, (a, b) in enumerate(self.spans) if index not in self.owners)
        return sum(length for length in lengths if length < STARVED_NS)


def on_busiest_gpu(window: Window) -> Window:
    """No run is shorter than its busiest GPU's work, so that GPU's idle time is what counts."""
    busy_ns: Counter[int] = Counter()
    for work in window.work:
        busy_ns[work.device] += work.end - work.begin
    ((busiest, _),) = busy_ns.most_common(1)
    return Window(window.calls, [work for work in window.work if work.device == busiest])


def count_waits(window: Window, sites: list[Site], gpu: GpuTime) -> None:
    busiest = on_busiest_gpu(window)
    gaps = Gaps(busiest)
    ends = sorted(work.end for work in window.work)
    own_work = {work.correlation: work for work in window.work}
    first, last = busiest.work[0].begin, max(work.end for work in busiest.work)
    busy_before = 0
    for call in window.calls:
        site = sites[call.site]
        if site.does == "launch" or call.end < first or call.end >= last:
            continue
        traced, own = site.traced, own_work.get(call.correlation)
        saw_work_end = bisect_right(ends, call.end) > bisect_right(ends, call.begin)
        traced.found_idle += not own and not saw_work_end and gaps.found_idle(call, site)
        gaps.charge(call, site)
        if site.does == "slow_launch":
            continue
        traced.calls += 1
        if done := bisect_right(ends, call.end):
            finished = ends[done - 1]
            traced.late_ns += [call.end - finished] if finished > call.begin else []
            busy = finished - first - gaps.idle_until[bisect_left(gaps.begins, finished)]
            traced.work_ns += max(busy - busy_before, 0)
            busy_before = max(busy, busy_before)
        if own and site.does != "load":
            traced.copy_ns += own.end - own.begin
            traced.pageable += own.pageable
            traced.pinned += not own.pageable
    gpu.span_ns += last - first
    gpu.busy_ns += last - first - gaps.idle_until[-1]
    gpu.starved_ns += gaps.starved_ns()


def count_awaited_copies(window: Window, sites: list[Site], roles: list[Role]) -> None:
    """A copy that is waited for at once was never meant to be asynchronous."""
    for call, after in pairwise(sorted(window.calls, key=lambda call: call.tid)):
        if roles[call.site] == "async_copy" and roles[after.site] in ("sync", "event_sync"):
            sites[call.site].traced.then_waited += 1


def count_launches(window: Window, sites: list[Site], gpu: GpuTime) -> None:
    by_number = {work.correlation: work for work in reversed(window.work)}  # A graph's first.
    spacing = (window.work[-1].end - window.work[0].begin) / len(window.work)
    for call in window.calls:
        site, work = sites[call.site], by_number.get(call.correlation)
        if work:
            is_full = work.begin - call.end > FULL_QUEUE * spacing
            gpu.launches += 1
            gpu.behind_full_queue += is_full
            site.traced.queue_was_full += is_full
            site.traced.calls += site.does in ("launch", "slow_launch")


def count_serialised(
    window: Window, sites: list[Site], blocking: dict[int, int], gpu: GpuTime
) -> None:
    """Work in the default stream waits for every blocking stream, and they wait for it."""
    launched = {call.correlation: call for call in window.calls}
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
        by_stream: dict[int, int] = defaultdict(int)
        for work in window.work:
            by_stream[work.stream] += work.end - work.begin
        span = max(work.end for work in window.work) - window.work[0].begin
        long_gaps = sum(end - begin for begin, end in gaps_in(window) if end - begin >= STARVED_NS)
        gpu.serialised_ns += max(span - long_gaps - max(by_stream.values()), 0)


def read_windows(cuda: CudaCounts, sites: list[Site], began_ns: int, loop_began_ns: int) -> GpuTime:
    """Fills in what was traced of each site. The start-up is left out, if more followed it."""
    gpu = GpuTime()
    for since_ns in (loop_began_ns, began_ns):
        gpu.windows = gpu.windows or [
            window for stored in cuda.windows if (window := ordered_window(stored, since_ns))
        ]
    for window in gpu.windows:
        count_waits(window, sites, gpu)
        count_launches(window, sites, gpu)
        count_awaited_copies(window, sites, [site.role for site in cuda.sites])
        count_serialised(window, sites, dict(cuda.streams), gpu)
    return gpu
