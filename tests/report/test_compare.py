"""The runs here are the recorded one with made-up noise. They only test the logic."""

import csv
import math
import random
import shutil
from pathlib import Path

import pytest
from scipy import stats

from synclab.paths import RECORDED
from synclab.report.differences import Standing, compare_row, names_for, welch

KEY = ("lab", "case", "metric")


def noisy(seeded, level, noise=0.12):
    return [level * math.exp(seeded.gauss(0, noise)) for _ in range(5)]


def test_welch_agrees_with_scipy():
    base, other = [1.0, 1.4, 0.9, 1.2], [2.0, 3.1, 1.2, 2.6, 2.2]
    expected = stats.ttest_ind(other, base, equal_var=False).confidence_interval()
    assert welch(base, other) == pytest.approx(expected, rel=0.01)


def test_noise_is_seldom_marked_and_a_slowdown_nearly_always():
    seeded = random.Random(4)
    for factor, least, most in ((1, 0, 0.02), (1.5, 0.95, 1), (1 / 1.5, 0.95, 1)):
        rows = [compare_row(KEY, noisy(seeded, 4), noisy(seeded, 4 * factor)) for _ in range(1000)]
        assert least <= sum(row.changed for row in rows) / 1000 <= most


@pytest.mark.parametrize(
    ("base", "other", "ratio", "changed"),
    [
        ([2], [20], 10, None),
        ([2, 2], [20] * 5, 10, None),
        ([100] * 3, [104] * 3, 1.04, False),
        ([0] * 3, [1] * 3, None, True),
        ([0] * 3, [0] * 3, None, False),
        ([-0.1, 0.1, 0], [0.1, 0, 0.05], None, False),
    ],
)
def test_rows(base, other, ratio, changed):
    row = compare_row(KEY, base, other)
    assert (row.ratio, row.changed) == (ratio and pytest.approx(ratio), changed)


def test_a_percentile_counts_ties_as_half():
    assert Standing(KEY, [3, 1, 2, 3, 9]).percentile == 62.5


def test_names_are_as_short_as_tells_the_runs_apart():
    assert names_for([Path("/a/x"), Path("/b/y")]) == ["x", "y"]
    assert names_for([Path("/a/run"), Path("/b/run")]) == ["a/run", "b/run"]
    assert names_for([Path("/a/x"), Path("/a/x")]) == ["x (1)", "x (2)"]


def scaled(factor, **context):
    def change(document):
        document["context"] |= context
        for row in document["benchmarks"]:
            if row["name"] == "empty/way:queued":
                row["per_launch_us"] *= factor

    return change


def rows_of(folder):
    with (folder / "comparison.csv").open() as file:
        return list(csv.DictReader(file))


def test_repeats_find_the_one_row_that_changed(synclab, small_run, tmp_path):
    for side, factor, driver in (("old", 1, "1.0"), ("new", 1.5, "<b>2.0")):
        for repeat, noise in (("", 1), ("/repeats/2", 1.03), ("/repeats/3", 0.97)):
            small_run(side + repeat, change=scaled(factor * noise, driver=driver))
    done = synclab("compare", "old", "new", "--out", "out")
    assert "new against old: 1 of " in done.stdout
    assert "The machines differ in: driver." in done.stdout
    (row,) = (row for row in rows_of(tmp_path / "out") if row["changed"] == "yes")
    assert (row["case"], float(row["ratio"])) == ("empty/way:queued", pytest.approx(1.5))
    assert "&lt;b&gt;2.0" in (tmp_path / "out/index.html").read_text()


@pytest.mark.corpus
def test_single_runs_with_different_labs_get_ratios_only(synclab, small_run, tmp_path):
    def without_large(document):
        document["benchmarks"] = [r for r in document["benchmarks"] if "10000" not in r["name"]]
        next(row for row in document["benchmarks"] if row["name"] == "returns")["blocked"] = 1

    small_run("a", ["05_launch_overhead", "06_hidden_syncs"])
    small_run("b", change=without_large)
    done = synclab("compare", "a", "b")
    assert "synclab run --repeat 5" in done.stdout
    assert "Verdicts that differ: A5, D2." in done.stdout
    assert {row["changed"] for row in rows_of(tmp_path / "runs/comparison")} == {""}
    assert (tmp_path / "runs/comparison/figures/06_hidden_syncs_races.png").exists()


@pytest.mark.corpus
def test_the_two_recorded_machines(synclab, tmp_path):
    done = synclab("compare", RECORDED / "h100", RECORDED / "h200", "--out", "out")
    assert "gpu_name" in done.stdout
    assert "NVIDIA H200" in (tmp_path / "out/figures/02_schedule_modes_trade.svg").read_text()


def test_a_class_shows_where_the_first_run_stands(synclab, small_run, tmp_path):
    folders = [small_run(f"student{n}", change=scaled(n)) for n in (4, 1, 2, 3, 5)]
    assert synclab("compare", *folders, "--out", "out").returncode == 0
    rows = {(row["case"], row["metric"]): row for row in rows_of(tmp_path / "out")}
    assert rows["empty/way:queued", "per_launch_us"]["percentile"] == "75.0"
    assert (tmp_path / "out/figures/distribution.png").exists()


def test_bad_usage(synclab, small_run):
    folder = small_run()
    assert "at least two" in synclab("compare", folder).stderr
    (folder / "results.csv").touch()
    done = synclab("compare", folder, folder, "--out", folder)
    assert done.returncode == 2
    assert "would overwrite" in done.stderr


@pytest.mark.corpus
def test_a_spoiled_repeat_is_named(synclab, small_run, tmp_path):
    folder = small_run()
    small_run("run/repeats/2", change=lambda doc: doc["context"].update(gpu_pause_us="2000"))
    synclab("compare", folder, folder, "--out", "out")
    assert "The GPU was shared" in (tmp_path / "out/index.html").read_text()


@pytest.mark.corpus
def test_a_run_counts_once_and_synclabs_own_output_not_at_all(synclab, small_run, tmp_path):
    first, _ = small_run("runs/a"), small_run("runs/b", change=scaled(2))
    (tmp_path / "runs/latest").symlink_to("b")
    shutil.make_archive(tmp_path / "runs/handed in again", "zip", first)
    for _ in range(2):  # The second time, runs/comparison is among them.
        done = synclab("compare", *sorted(f"runs/{p.name}" for p in tmp_path.glob("runs/*")))
        assert "runs/latest is left out: it is the same run as runs/b." in done.stdout
        assert "runs/handed in again.zip is left out: it is the same run as runs/a." in done.stdout
        rows = rows_of(tmp_path / "runs/comparison")
        assert {(row["base"], row["other"]) for row in rows} == {("a", "b")}
    assert "nothing was compared" in synclab("compare", "runs/b", "runs/latest").stdout
