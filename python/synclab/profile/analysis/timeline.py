"""The traced windows as lanes of spans."""

from synclab.profile.analysis.model import Span, SpanKind, TimelineWindow
from synclab.profile.analysis.sites import Site, runtime_name
from synclab.profile.analysis.usage import CudaUsage
from synclab.profile.recording.model import Process
from synclab.profile.words import thread_label

MAX_SPANS = 1000  # Of each side, in a window.
MAX_WINDOWS = 6


def windows_of(
    process: Process, usage: CudaUsage, sites: list[Site], began_ns: int
) -> list[TimelineWindow]:
    """`sites` has the site of each of the recording's sites."""
    cuda = usage.cuda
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
        for call in window.calls[:MAX_SPANS]:
            site = sites[call.site]
            lane = thread_label(names.get(call.tid, ""), call.tid, process.pid)
            text = f"{runtime_name(cuda.sites[call.site].call)} at {site.place.site}"
            spans.append(span(lane, kinds[call.site], text, call.begin, call.end))
        for work in window.work[:MAX_SPANS]:
            name = cuda.names[work.name] if 0 <= work.name < len(cuda.names) else "kernel"
            kind: SpanKind = "copy" if name in ("[copy]", "[memset]") else "kernel"
            lane = f"GPU {work.device}, stream {work.stream}"
            spans.append(span(lane, kind, name[:120], work.begin, work.end))
        windows.append(TimelineWindow(process.pid, spans))
    return windows
