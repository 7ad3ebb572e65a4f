"""The GPU's idle time, in windows that are made up so that it is known."""

from types import SimpleNamespace

import pytest

from synclab.profile.analysis.sites import Site
from synclab.profile.analysis.windows import read_windows
from synclab.profile.recording.model import TracedCall, TracedWork, Window
from synclab.stacks.frames import Place

MS = 1_000_000


def traced(step_ms, *kernels):
    """Gives the busy share and a step's idle time. A kernel is (device, begin_ms, length_ms)."""
    window, sites = Window([], []), [Site(does, Place(does), []) for does in ("launch", "wait")]
    for step in range(100):
        for device, begin_ms, length_ms in kernels:
            begin, number = (step * step_ms + begin_ms) * MS, len(window.calls)
            end = begin + length_ms * MS
            window.calls.append(TracedCall(1, 1, 0, begin, begin + 10, number))
            window.calls.append(TracedCall(1, 1, 1, begin + 20, end + 10, number + 1))
            window.work.append(TracedWork(0, device, 7 + device, begin + 10, end, number, 0))
    roles = [SimpleNamespace(role=role) for role in ("launch", "sync")]
    gpu = read_windows(SimpleNamespace(windows=[window], sites=roles, streams=[]), sites, 0, 0)
    return gpu.share(gpu.busy_ns), sum(sites[1].traced.idle_ns) / MS / 100


@pytest.mark.parametrize(
    ("kernels", "idle_ms"),
    [
        ([(0, 0, 4)], 6),
        ([(0, 0, 5), (0, 5, 5)], 0),
        ([(0, 0, 5), (1, 5, 5)], 5),
        ([(0, 0, 2), (1, 2, 6), (2, 8, 2)], 4),
        ([(0, 0, 10), (1, 0, 10)], 0),
        ([(0, 0, 1), (1, 0, 10)], 0),
    ],
    ids=["one", "one, full", "two in turn", "three in turn", "side by side", "one little used"],
)
def test_idle_time_is_that_of_the_busiest_gpu(kernels, idle_ms):
    busy, found_ms = traced(10, *kernels)
    assert busy == pytest.approx(1 - idle_ms / 10, abs=0.01)
    assert found_ms == pytest.approx(idle_ms, abs=0.1)
