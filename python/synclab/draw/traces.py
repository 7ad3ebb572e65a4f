"""Checks a measured timeline against cause and effect, and exports it as a Chrome trace."""

import json
import re
from pathlib import Path
from typing import Any

from synclab.files import refuse_foreign, write_text
from synclab.results.model import Case, Run, Span


def worst_disorder_us(spans: list[Span]) -> float:
    """The most by which a kernel precedes its launch, or a wait's return precedes its kernel's end.

    Negative if all is in order. Above the clocks' uncertainty, the timeline cannot be right.
    """
    first_host: dict[int, float] = {}
    waits: dict[int, list[float]] = {}
    for span in spans:
        if span.job is not None and span.kind == "call":
            first_host[span.job] = min(span.begin_us, first_host.get(span.job, span.begin_us))
        elif span.job is not None and span.kind == "wait":
            waits.setdefault(span.job, []).append(span.end_us)
    gaps = [float("-inf")]
    for span in spans:
        if span.kind == "kernel" and span.job in first_host:
            gaps.append(first_host[span.job] - span.begin_us)
            gaps += [span.end_us - returned for returned in waits.get(span.job, [])]
    return max(gaps)


def uncertainty_us(case: Case) -> float:
    """Of the last repetition, which is the one whose timeline is kept."""
    return case.metrics.get("clock_error_us", [0])[-1]


def with_timelines(run: Run) -> list[Case]:
    return [case for lab in run.labs.values() for case in lab.cases.values() if case.spans]


def disorder_warnings(run: Run) -> list[str]:
    return [
        f"The timeline of {case.name} ({case.lab}) is out of order by {worst:.1f} µs, which is "
        "more than its clocks' uncertainty. Do not trust this run's wake-up times."
        for case in with_timelines(run)
        if (worst := worst_disorder_us(case.spans)) > uncertainty_us(case)
    ]


def chrome_trace(case: Case) -> dict[str, Any]:
    """The Trace Event Format, which Perfetto opens. Each lane is a thread."""
    lanes = sorted({span.lane for span in case.spans})
    events: list[dict[str, Any]] = [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": f"{case.lab} {case.name}"}}
    ]
    events += [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": lane}}
        for tid, lane in enumerate(lanes, 1)
    ]
    # Spans on a lane must nest or follow one another. A copy's events may touch a kernel's stamps.
    ends: dict[str, float] = {}
    origin = min([0, *(span.begin_us for span in case.spans)])  # Perfetto drops negative times.
    for span in sorted(case.spans, key=lambda span: (span.begin_us, -span.end_us)):
        before = ends.get(span.lane, span.begin_us)
        begin = max(span.begin_us, before) if span.end_us > before else span.begin_us
        ends[span.lane] = max(before, span.end_us)
        events.append(
            {"ph": "X", "name": span.label, "cat": span.kind, "pid": 1}
            | {"tid": lanes.index(span.lane) + 1, "ts": round(begin - origin, 3)}
            | {"dur": round(max(0, span.end_us - begin), 3)}
            | ({} if span.job is None else {"args": {"job": span.job}})
        )
    return {"traceEvents": events, "otherData": {"clock_error_us": uncertainty_us(case)}}


def trace_name(case: Case) -> str:
    return re.sub(r"\W", "_", "_".join([case.lab, case.experiment, *case.params.values()]))[:120]


def refuse_foreign_traces(run: Run, folder: Path) -> None:
    for case in with_timelines(run):
        start = b'{"traceEvents": [{"ph": "M", "name": "process_name", "pid": 1,'
        refuse_foreign(folder / f"{trace_name(case)}.json", b"^" + re.escape(start))


def write_traces(run: Run, folder: Path) -> None:
    refuse_foreign_traces(run, folder)
    for case in with_timelines(run):
        write_text(folder / f"{trace_name(case)}.json", json.dumps(chrome_trace(case)))
