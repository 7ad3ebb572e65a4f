"""The traced windows as lanes of spans."""

from synclab.profile.analysis.model import Span, SpanKind, TimelineWindow
from synclab.profile.analysis.sites import Site, runtime_name
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.words import thread_label

MAX_SPANS = 1000  # Of each side, in a window.
MAX_WINDOWS = 6


def windows_of(usage: CudaUsage, began_ns: int) -> list[TimelineWindow]:
    process, cuda, sites = usage.process, usage.cuda, usage.each
    names = {thread.tid: thread.name for thread in process.threads}

    def span(lane: str, kind: SpanKind, text: str, begin: int, end: int) -> Span:
        begin_us, length_us = (begin - began_ns) / 1e3, (end - begin) / 1e3
        return Span(lane, kind, text, round(begin_us, 2), round(length_us, 2))

    def kind_of(site: Site) -> SpanKind:
        """It is CUPTI that makes a graph's launch slow, unless the queue is full."""
        is_graph = site.does == "slow_launch" and usage.graph_overhead_s(site) > 0
        return "call" if site.does == "launch" or is_graph else "wait"

    kinds = list(map(kind_of, sites))
    windows = []
    for window in usage.gpu.windows[-MAX_WINDOWS:]:
        spans = []
        calls = [call for call in window.calls if sites[call.site].does != "pause"][:MAX_SPANS]
        for call in calls:
            site = sites[call.site]
            lane = thread_label(names.get(call.tid, ""), call.tid, process.pid)
            text = f"{runtime_name(cuda.sites[call.site].call)} at {site.place.site}"
            spans.append(span(lane, kinds[call.site], text, call.begin, call.end))
        ranges = sorted(window.ranges, key=lambda named: (named.begin, -named.end))
        ends: dict[int, list[int]] = {}  # Of each thread's open ranges. Each depth has a lane.
        for named in [each for each in ranges if each.begin <= calls[-1].end][:MAX_SPANS]:
            ends[named.tid] = [end for end in ends.get(named.tid, []) if end > named.begin]
            ends[named.tid].append(named.end)
            thread = thread_label(names.get(named.tid, ""), named.tid, process.pid)
            lane = f"{thread}, NVTX ranges at depth {len(ends[named.tid])}"
            text = cuda.names[named.name][:120] if 0 <= named.name < len(cuda.names) else "range"
            spans.append(span(lane, "range", text, named.begin, named.end))
        for work in window.work[:MAX_SPANS]:
            name = cuda.names[work.name] if 0 <= work.name < len(cuda.names) else "kernel"
            kind: SpanKind = "copy" if name in ("[copy]", "[memset]") else "kernel"
            lane = f"GPU {work.device}, stream {work.stream}"
            spans.append(span(lane, kind, name[:120], work.begin, work.end))
        windows.append(TimelineWindow(process.pid, spans))
    return windows
