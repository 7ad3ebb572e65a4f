"""format_1/ is a small real run. Every later version must read it whole, so it is never edited."""

import re
from pathlib import Path

from synclab.claims.verdicts import judge_all
from synclab.report.run_page import write_report
from synclab.results.loading import load_run
from synclab.results.model import Span

RUN = Path(__file__).with_name("format_1")


def test_every_part_of_it_is_read():
    run = load_run(RUN)
    assert (run.machine["gpu_name"], run.machine["synclab_format"]) == ("NVIDIA H200", "1")
    assert {name: len(lab.cases) for name, lab in run.labs.items()} == {
        "02_schedule_modes": 7,
        "05_launch_overhead": 2,
    }
    spin = run.lab("02_schedule_modes").case("wake", mode="spin", kernel_us=1000)
    assert spin.metrics["wake_us"] == [3.059347, 2.8477, 2.930799]
    assert [len(part) for part in spin.samples["wake_us"]] == [15] * 3
    assert spin.samples["wake_us"][0][:2] == [4.42, 3.01]
    spans = run.lab("05_launch_overhead").case("timeline", way="queued").spans
    assert (len(spans), spans[1]) == (21, Span("CPU", "call", "launch", 3.64, 7.98, 1))


def test_it_is_judged_and_drawn(tmp_path):
    run = load_run(RUN)
    decided = {v.claim.id: v.verdict for v in judge_all(run) if v.verdict != "untested"}
    assert decided == {"A5": "holds", "B9": "fails", "D2": "fails"}
    assert "NVIDIA H200" in write_report(run, tmp_path).read_text()
    assert (tmp_path / "figures/02_schedule_modes_trade.png").exists()


def test_its_report_names_the_newer_parts_as_not_measured(tmp_path):
    page = write_report(load_run(RUN), tmp_path).read_text()
    labs, *figures = re.findall(r"Not measured in this run: ([^<]*)", page)
    assert "10_host_threads" in labs
    assert "05_launch_overhead" not in labs
    assert "Is a launch slower after a pause?" in figures
