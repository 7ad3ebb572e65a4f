"""A profile's timeline in the Trace Event Format, which Perfetto opens."""

from synclab.profile.analysis.model import Profile

Event = dict[str, object]


def chrome_trace(profile: Profile) -> dict[str, object]:
    """Kernels of one stream can overlap a little, and slices may not, so the later one is cut."""
    names = {process.pid: process.name for process in profile.processes}
    events: list[Event] = [
        {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": names.get(pid, "")}}
        for pid in dict.fromkeys(window.pid for window in profile.timeline)
    ]
    tids: dict[tuple[int, str], int] = {}
    ends: dict[int, float] = {}
    spans = ((window.pid, span) for window in profile.timeline for span in window.spans)
    for pid, span in sorted(spans, key=lambda each: each[1].begin_us):
        if not (tid := tids.get((pid, span.lane))):
            tid = tids[pid, span.lane] = len(tids) + 1
            events.append(
                {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid}
                | {"args": {"name": span.lane}}
            )
        begin = max(span.begin_us, ends.get(tid, 0))
        ends[tid] = max(begin, span.end_us)
        events.append(
            {"ph": "X", "name": span.label, "cat": span.kind, "pid": pid, "tid": tid}
            | {"ts": round(begin, 2), "dur": round(ends[tid] - begin, 2)}
        )
    return {"otherData": {"generator": "synclab"}, "traceEvents": events}
