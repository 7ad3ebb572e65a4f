"""The recorded run, edited to be one of another machine. It only tests the logic."""

import random
import re

import pytest

from synclab.catalog import Axis, Lines, Point, Series, labs
from synclab.draw import Sheet, sheets_of
from synclab.draw.sheets import compose
from synclab.report import advice, section_of, write_report
from synclab.results import Missing


def each_case(run):
    return [case for lab in run.labs.values() for case in lab.cases.values()]


def describe(run, **context):
    for lab in run.labs.values():
        lab.context |= context


def round_down(run, pattern, step):
    for case in each_case(run):
        for values in case.metrics, case.samples:
            for name in filter(re.compile(pattern).search, values):
                rows = values[name] if values is case.samples else [values[name]]
                for row in rows:
                    row[:] = [value // step * step for value in row]


def coarse_timer(run):
    describe(run, gpu_timer_tick_ns="1024")
    round_down(run, "wake_us", 4)  # A prompt wake-up is then within a few ticks of zero.


def coarse_cpu_clock(run):
    describe(run, cpu_clock_tick_us="10000")
    round_down(run, "(cpu|thread)_pct", 10)


def little_memory(run):
    describe(run, host_free_mib="600")
    for case in run.lab("01_memcpy").find("speed", memory="pinned"):
        if int(case.params["bytes"]) > 1 << 20:
            case.stopped = "skipped: out of memory"


def two_cores(run):
    describe(run, usable_cores="2")
    for case in run.lab("07_cpu_gpu_overlap").find("trade", core="separate"):
        case.stopped = "skipped: this needs two physical cores"


def no_samples(run):
    for case in each_case(run):
        case.samples = {}


def drawn_points(sheet):
    """For each panel, the marks that lie inside its frame."""
    for axes in compose(sheet).axes:
        marked = (line for line in axes.lines if line.get_marker() != "None")
        pixels = [axes.transData.transform(xy) for line in marked for xy in line.get_xydata()]
        yield sum(axes.bbox.padded(1).contains(*pixel) for pixel in pixels)


@pytest.mark.corpus
@pytest.mark.parametrize(
    "machine", [coarse_timer, coarse_cpu_clock, little_memory, two_cores, no_samples]
)
def test_every_reading_is_in_its_figure(h100, machine):
    machine(h100)
    for name in ("01", "02", "04", "07", "09"):
        lab = next(lab for lab in labs().values() if lab.name.startswith(name))
        sheet = next(s for s in sheets_of(lab, {"run": h100}) if isinstance(s.panels[0][0], Lines))
        wanted = [sum(len(line.points) for line in panel.series) for (panel,) in sheet.panels]
        assert list(drawn_points(sheet)) == wanted, sheet.name


def test_zero_and_less_are_drawn_on_any_log_axis():
    seeded, values = random.Random(5), [-2, -0.3, 0, 0, 0, 1e-9, 0.5, 3, 4000]
    for count in (1, 1, 1, 2, 2, 3, 5, 5):
        pairs = zip(seeded.choices(values, k=count), seeded.choices(values, k=count), strict=True)
        series = [Series("line", "spin", [Point(x, y, y, y) for x, y in pairs])]
        panel = Lines("", Axis("x", log=True), Axis("y", log=True), series)
        assert list(drawn_points(Sheet("", "", "", "", {"run": [panel]}))) == [count]


def test_coarse_cpu_time_gives_no_advice_on_waits_but_keeps_that_on_time(h100):
    coarse_cpu_clock(h100)
    assert advice.choices(h100) == []
    assert [tip.split()[0] for tip in advice.tips(h100)] == ["Pinned", "A", "Queued", "These"]


def test_a_disturbed_lab_gives_no_advice_or_aim_and_says_so(h100, tmp_path):
    for name in ("09_adaptive_wait", "05_launch_overhead", "10_host_threads"):
        h100.lab(name).context["gpu_pause_us"] = "2100"
    assert {choice.library for choice in advice.choices(h100)} == {None}  # Lab 02's stand in.
    assert [tip.split()[0] for tip in advice.tips(h100)] == ["Pinned"]
    assert section_of(h100, "09_adaptive_wait").targets == []
    h100.lab("02_schedule_modes").case("control", thread="watches_memory").metrics["cpu_pct"] = [
        9
    ] * 5
    assert advice.choices(h100) == []

    h100.labs = {"05_launch_overhead": h100.lab("05_launch_overhead")}
    page = write_report(h100, tmp_path).read_text()
    assert page.index("no advice, aim or verdict rests on them") < page.index("A graph of 1,000")


def test_pinning_compares_copies_of_one_size(h100):
    little_memory(h100)
    lab = h100.lab("01_memcpy")
    for memory, speed in (("pinned", 30), ("pageable", 10)):
        for case in lab.find("speed", memory=memory, bytes=1 << 20):
            case.metrics["gb_per_s"] = [speed] * 5
    (pinning,) = labs()["01_memcpy"].tips
    assert re.search(r"copies 1 MiB to the device 3\.0 times .* back 3\.0 times", pinning(lab))
    for case in lab.find("speed", memory="pageable", route="to_host"):
        case.stopped = "skipped"
    with pytest.raises(Missing):
        pinning(lab)


def test_a_caption_has_the_date_and_driver_of_its_own_lab(h100):
    h100.lab("03_event_timing").context |= {"date": "2031-02-03T04:05:06+00:00", "driver": "999.1"}
    captions = {name: sheets_of(lab, {"run": h100})[0].caption for name, lab in labs().items()}
    assert captions["03_event_timing"].endswith("driver 999.1, 2031-02-03")
    assert captions["01_memcpy"] == h100.caption


def test_captions_describe_samples_only_where_there_are_any(h100):
    def notes():
        return " ".join(s.note for lab in labs().values() for s in sheets_of(lab, {"run": h100}))

    assert "all samples" in notes()
    assert "no raw samples" not in notes()
    h100.lab("02_schedule_modes").case("wake").samples = {}
    assert "all samples" in notes()
    assert "no raw samples" in notes()
    no_samples(h100)
    assert "all samples" not in notes()
    assert "no raw samples" in notes()
