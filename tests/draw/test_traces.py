from itertools import combinations

import pytest

from synclab.draw import traces
from synclab.paths import recorded_runs
from synclab.results.loading import load_run
from synclab.results.model import Span


def spans(kernel_begin, wait_end):
    return [
        Span("CPU", "call", "launch", 10, 14, 0),
        Span("stream", "kernel", "kernel", kernel_begin, 100, 0),
        Span("CPU", "wait", "sync", 14, wait_end, 0),
    ]


def test_disorder_is_the_worse_of_the_two_kinds():
    assert traces.worst_disorder_us(spans(16, 103)) == -3
    assert traces.worst_disorder_us(spans(8, 103)) == 2
    assert traces.worst_disorder_us(spans(8, 93)) == 7


def test_a_disordered_timeline_is_warned_of(h100):
    h100.lab("05_launch_overhead").case("timeline", way="graph").spans = spans(0, 103)
    (warning,) = traces.disorder_warnings(h100)
    assert "timeline/way:graph (05_launch_overhead) is out of order by 10.0 µs" in warning


@pytest.mark.parametrize("folder", recorded_runs(), ids=lambda folder: folder.name)
def test_recorded_timelines_keep_cause_before_effect(folder):
    cases = traces.with_timelines(load_run(folder))
    assert cases
    for case in cases:
        assert -1e6 < traces.worst_disorder_us(case.spans) <= traces.uncertainty_us(case) < 5


def test_in_a_trace_the_slices_of_a_lane_nest_or_follow_one_another(h100):
    for case in traces.with_timelines(h100):
        events = traces.chrome_trace(case)["traceEvents"]
        slices = [(e["tid"], e["ts"], e["ts"] + e["dur"]) for e in events if e["ph"] == "X"]
        assert len(slices) == len(case.spans)
        assert {e["tid"] for e in events if e["name"] == "thread_name"} == {s[0] for s in slices}
        for (lane, _, end), (other, begin, later_end) in combinations(slices, 2):
            assert lane != other or begin >= end - 1e-6 or later_end <= end + 1e-6, case.name


@pytest.mark.parametrize("folder", recorded_runs(), ids=lambda folder: folder.name)
def test_no_time_in_a_trace_is_negative(folder):
    cases = traces.with_timelines(load_run(folder))
    cases[0].spans = spans(-5, 103)
    for case in cases:
        slices = [e for e in traces.chrome_trace(case)["traceEvents"] if e["ph"] == "X"]
        assert min(min(e["ts"], e["dur"]) for e in slices) >= 0
    events = traces.chrome_trace(cases[0])["traceEvents"]
    assert [(e["ts"], e["dur"]) for e in events if e["ph"] == "X"] == [(0, 105), (15, 4), (19, 89)]
