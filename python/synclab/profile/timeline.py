"""The windows as lanes of spans: for profile.json, for the page, and as a trace for Perfetto."""

from typing import Any

from synclab.profile.accounts import label
from synclab.profile.cuda_findings import Study
from synclab.profile.ledger import Row
from synclab.profile.sites import LAUNCH, SLOW_LAUNCH, Site, runtime_name

MAX_SPANS = 1000  # Of each side, in a window.
MAX_WINDOWS = 6


def windows_of(process: Row, study: Study, sites: list[Site], began_ns: int) -> list[Row]:
    """Each span is [lane, kind, label, begin_us, length_us]."""
    cuda = study.cuda
    names = {thread["tid"]: thread["name"] for thread in process["threads"]}

    def span(lane: str, kind: str, text: str, begin: int, end: int) -> list[Any]:
        return [lane, kind, text, round((begin - began_ns) / 1e3, 2), round((end - begin) / 1e3, 2)]

    def kind_of(site: Site) -> str:
        """It is CUPTI that makes a graph's launch slow, unless the queue is full."""
        is_graph = site.does == SLOW_LAUNCH and study.graph_overhead_s(site) > 0
        return "call" if site.does == LAUNCH or is_graph else "wait"

    kinds = list(map(kind_of, sites))
    windows = []
    for window in study.gpu.windows[-MAX_WINDOWS:]:
        spans = []
        for call in window.calls[:MAX_SPANS]:
            site = sites[call.site]
            lane = label({"tid": call.tid, "pid": process["pid"], "name": names.get(call.tid, "")})
            text = f"{runtime_name(cuda['sites'][call.site]['call'])} at {site.place['site']}"
            spans.append(span(lane, kinds[call.site], text, call.begin, call.end))
        for work in window.work[:MAX_SPANS]:
            name = cuda["names"][work.name] if 0 <= work.name < len(cuda["names"]) else "kernel"
            kind = "copy" if name in ("[copy]", "[memset]") else "kernel"
            lane = f"GPU {work.device}, stream {work.stream}"
            spans.append(span(lane, kind, name[:120], work.begin, work.end))
        windows.append({"pid": process["pid"], "spans": spans})
    return windows


def chrome_trace(profile: Row) -> Row:
    """The Trace Event Format. Kernels of one stream can overlap a little, and slices may not."""
    events: list[Row] = []
    lanes: dict[tuple[int, str], int] = {}
    for window in profile["timeline"]:
        pid, ends = window["pid"], dict[str, float]()
        for lane, kind, text, begin_us, length_us in sorted(window["spans"], key=lambda s: s[3]):
            if (pid, lane) not in lanes:
                tid = lanes[pid, lane] = len(lanes) + 1
                events.append(
                    {
                        "ph": "M",
                        "name": "thread_name",
                        "pid": pid,
                        "tid": tid,
                        "args": {"name": lane},
                    }
                )
            begin = max(begin_us, ends.get(lane, 0))
            ends[lane] = max(begin, begin_us + length_us)
            timing = {"ts": round(begin, 2), "dur": round(ends[lane] - begin, 2)}
            events.append(
                {"ph": "X", "name": text, "cat": kind, "pid": pid, "tid": lanes[pid, lane]} | timing
            )
    return {"otherData": {"generator": "synclab"}, "traceEvents": events}


def stretch(profile: Row, most: int = 60) -> Row | None:
    """A few rounds from the middle of the fullest window, with times from 0 to 1."""
    if not profile["timeline"]:
        return None
    spans = max((window["spans"] for window in profile["timeline"]), key=len)
    on_gpu = sorted((s for s in spans if s[1] in ("kernel", "copy")), key=lambda s: s[3])
    waits = sorted((s for s in spans if s[1] == "wait"), key=lambda s: s[3])
    chosen = on_gpu[max(len(on_gpu) // 2 - most // 2, 0) :][:most]
    begin, end = chosen[0][3], max(s[3] + s[4] for s in chosen)
    if len(within := [s for s in waits if begin <= s[3] <= end]) > 12:
        end = within[12][3]
    elif not within and (near := [s for s in waits if s[3] + s[4] > end][:1]):
        # So that the end of a wait is in view.
        shift = near[0][3] + near[0][4] - (begin + end) / 2
        if shift + end < on_gpu[-1][3]:
            begin, end = begin + shift, end + shift
    length = max(end - begin, 1)
    lanes: dict[str, list[Row]] = {}
    for lane, kind, text, at, width in sorted(
        spans, key=lambda s: (s[1] in ("kernel", "copy"), s[0])
    ):
        left, right = max((at - begin) / length, 0), min((at + width - begin) / length, 1)
        if right > left:
            lanes.setdefault(lane, []).append(
                {
                    "kind": kind,
                    "text": text,
                    "left": left,
                    "width": right - left,
                    "length_s": width / 1e6,
                }
            )
    return {"at_s": begin / 1e6, "length_s": length / 1e6, "lanes": lanes}
