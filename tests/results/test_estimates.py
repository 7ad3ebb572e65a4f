import itertools
import math
import random

import pytest
from scipy import stats

from synclab.catalog.style import duration, size
from synclab.results.estimates import Estimate, Finding, number


def estimate(*values):
    return Estimate("x", values)


def test_the_interval_covers_the_truth_about_95_times_in_100():
    seeded = random.Random(1)
    for count in (3, 5, 10, 15):
        draws = (estimate(*(seeded.gauss(7, 2) for _ in range(count))) for _ in range(3000))
        covered = sum(low < 7 < high for low, high in (draw.interval for draw in draws))
        assert 0.93 < covered / 3000 < 0.97, count


def test_it_agrees_with_scipy():
    values = [3.1, 2.7, 9.4, 3.3, 2.9, 3.0, 3.6, 2.2, 3.2, 3.4]
    assert estimate(*values).value == pytest.approx(stats.trim_mean(values, 0.2))
    few = values[:4]
    expected = stats.t.interval(0.95, 3, loc=sum(few) / 4, scale=stats.sem(few))
    assert estimate(*few).interval == pytest.approx(expected)


def test_one_disturbed_repetition_in_five_changes_nothing():
    assert estimate(9, 10, 11, 12, 13).interval == estimate(9, 10, 11, 12, 5000).interval


def test_one_repetition_decides_nothing():
    assert estimate(100).interval == (-math.inf, math.inf)
    assert estimate(100).above(1).outcome is None
    assert estimate(100).exceeds(estimate(1)).outcome is None


@pytest.mark.parametrize(
    ("values", "outcome"),
    [
        ((106, 106, 106), True),
        ((104, 104, 104), False),
        ((100,) * 3, False),
        ((99, 106, 113), None),
    ],
)
def test_exceeding_takes_five_percent(values, outcome):
    assert estimate(*values).exceeds(estimate(100, 100, 100)).outcome is outcome


def test_undecided_findings_follow_kleenes_logic():
    order = {False: 0, None: 1, True: 2}
    for first, second in itertools.product(order, repeat=2):
        assert (Finding(first) & Finding(second)).outcome is min(first, second, key=order.get)
        assert (Finding(first) | Finding(second)).outcome is max(first, second, key=order.get)


def test_a_doubt_survives_every_operator():
    doubted = Finding(True).given(estimate(1, 1).above(2))
    assert "A control misbehaved (x: 1" in (~doubted | Finding(False) & Finding(True)).doubt


def test_numbers_as_they_are_shown():
    values = (0, -0.001, 3.456, 9.996, 34.56, 99.96, 12345.6, math.inf)
    assert list(map(number, values)) == [
        "0",
        "0.00",
        "3.46",
        "10.0",
        "34.6",
        "100",
        "12,346",
        "unknown",
    ]
    assert (duration(10), duration(1500), duration("100000")) == ("10 µs", "1.5 ms", "100 ms")
    assert (size(4), size(2304 * 1024), size(2**28)) == ("4 B", "2.25 MiB", "256 MiB")
