"""What the GPU did in the traced windows: when it stood idle, and which call that goes with."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from synclab.profile.ledger import Row
from synclab.profile.sites import LAUNCH, LOAD, SLOW_LAUNCH, Site

LONG_IDLE_NS = 50_000  # A wait that comes this long after the work has ended was not needed.
STARVED_NS = 250_000  # A longer gap is the program's own work, and not a launch's cost.
FULL_QUEUE = 600  # Operations ahead. A queue holds about 1,000.


class Call(NamedTuple):
    window: int
    tid: int
    site: int
    begin: int
    end: int
    correlation: int


class Work(NamedTuple):
    name: int
    device: int
    stream: int
    begin: int
    end: int
    correlation: int
    pageable: int


@dataclass
class Window:
    calls: list[Call]
    work: list[Work]

    def gaps(self) -> list[tuple[int, int]]:
        """When no stream had anything running."""
        ends = accumulate((work.end for work in self.work), max)
        return [
            (end, w.begin) for end, w in zip(ends, self.work[1:], strict=False) if w.begin > end
        ]


@dataclass
class Gpu:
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


def window_of(stored: Row, since_ns: int) -> Window | None:
    calls = sorted(
        (Call(*row) for row in stored["calls"] if row[3] >= since_ns), key=lambda c: c.begin
    )
    launched = {call.correlation: call for call in calls}
    first = min(launched, default=0)
    work = sorted((Work(*row) for row in stored["work"] if row[5] >= first), key=lambda w: w.begin)
    if not calls or not work:
        return None
    # CUPTI's conversion of the GPU's clock can be a few microseconds off. No work precedes its call.
    early = max(
        (launched[w.correlation].begin - w.begin for w in work if w.correlation in launched),
        default=0,
    )
    if early > 0:
        work = [w._replace(begin=w.begin + early, end=w.end + early) for w in work]
    return Window(calls, work)


def study_waits(window: Window, sites: list[Site], gpu: Gpu) -> None:
    """Each gap goes to the first wait that was under way in it, or else to the launches."""
    gaps = window.gaps()
    gap_begins, gap_ends = [gap[0] for gap in gaps], [gap[1] for gap in gaps]
    idle_until = [0, *accumulate(end - begin for begin, end in gaps)]
    ends = sorted(work.end for work in window.work)
    own_work = {work.correlation: work for work in window.work}
    first, last = window.work[0].begin, ends[-1]
    owners: dict[int, Site] = {}
    busy_before = 0
    for call in window.calls:
        site = sites[call.site]
        if site.does in (LAUNCH, SLOW_LAUNCH) or call.end < first or call.end >= last:
            continue
        seen, own = site.seen, own_work.get(call.correlation)
        during = range(bisect_right(gap_ends, call.begin), bisect_right(gap_begins, call.end))
        seen.calls += 1
        if during and gap_begins[during[0]] <= call.begin and not own:
            owner = owners.get(during[0])
            was_long = call.begin - gap_begins[during[0]] > LONG_IDLE_NS
            seen.found_idle += was_long or (owner is not None and owner is not site)
        seen.idle_ns.append(sum(gaps[i][1] - gaps[i][0] for i in during if i not in owners))
        owners |= {index: site for index in during if index not in owners}
        done = bisect_right(ends, call.end)
        if done and ends[done - 1] > call.begin:
            seen.late_ns.append(call.end - ends[done - 1])
        if done:
            busy = ends[done - 1] - first - idle_until[bisect_left(gap_begins, ends[done - 1])]
            seen.work_ns += max(busy - busy_before, 0)
            busy_before = max(busy, busy_before)
        if own and site.does != LOAD:
            seen.copy_ns += own.end - own.begin
            seen.pageable += own.pageable
            seen.pinned += not own.pageable
    gpu.span_ns += last - first
    gpu.busy_ns += last - first - idle_until[-1]
    lengths = (end - begin for index, (begin, end) in enumerate(gaps) if index not in owners)
    gpu.starved_ns += sum(length for length in lengths if length < STARVED_NS)


def study_launches(window: Window, sites: list[Site], gpu: Gpu) -> None:
    by_number = {work.correlation: work for work in window.work}
    spacing = (window.work[-1].end - window.work[0].begin) / len(window.work)
    for call in window.calls:
        site, work = sites[call.site], by_number.get(call.correlation)
        if work:
            is_full = work.begin - call.end > FULL_QUEUE * spacing
            gpu.launches += 1
            gpu.behind_full_queue += is_full
            site.seen.queue_was_full += is_full
            site.seen.calls += site.does in (LAUNCH, SLOW_LAUNCH)


def study_streams(window: Window, sites: list[Site], blocking: dict[int, int], gpu: Gpu) -> None:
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
                sites[launched[default.correlation].site].seen.on_default_stream += 1
    if held_up:
        by_stream: dict[int, int] = defaultdict(int)
        for work in window.work:
            by_stream[work.stream] += work.end - work.begin
        span = max(work.end for work in window.work) - window.work[0].begin
        long_gaps = sum(end - begin for begin, end in window.gaps() if end - begin >= STARVED_NS)
        gpu.serialised_ns += max(span - long_gaps - max(by_stream.values()), 0)


def study(cuda: Row, sites: list[Site], began_ns: int) -> Gpu:
    """Fills in what was seen of each site. The start-up is left out, if anything came after it."""
    gpu = Gpu()
    for since_ns in (max(cuda["looping"], began_ns), began_ns):
        gpu.windows = gpu.windows or [
            window for stored in cuda["windows"] if (window := window_of(stored, since_ns))
        ]
    for window in gpu.windows:
        study_waits(window, sites, gpu)
        study_launches(window, sites, gpu)
        study_streams(window, sites, dict(cuda["streams"]), gpu)
    return gpu
