"""A stored profile, shown again and compared."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import pytest

from synclab.profile import screen
from synclab.profile.analysis import analyse
from synclab.profile.before_after import largest_sites
from synclab.profile.store import load_recording, save_profile

HERE = Path(__file__).parent
FORMAT_1 = HERE / "format_1.json"


@pytest.fixture
def stored(tmp_path):
    def store(name, recording):
        profile = analyse(load_recording(HERE / f"recordings/{recording}.json.gz"))
        save_profile(profile, tmp_path / name)
        return profile

    return store


def test_format_1_opens_whole(synclab, tmp_path):
    done = synclab("report", FORMAT_1, "--out", "out")
    profile, page = json.loads(FORMAT_1.read_text()), (tmp_path / "out/index.html").read_text()
    assert "synclab lesson 05" in done.stdout
    assert all(row["site"] in page for row in profile["findings"] + profile["sites"])
    assert ("http" in page, 'class="kernel"' in page) == (False, True)

    events = json.loads((tmp_path / "out/trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert len(slices) == sum(len(window["spans"]) for window in profile["timeline"])
    for first, second in pairwise(sorted(slices, key=lambda event: (event["tid"], event["ts"]))):
        assert first["ts"] >= 0 <= first["dur"]
        assert first["tid"] != second["tid"] or first["ts"] + first["dur"] < second["ts"] + 0.011


def test_the_example_works_from_any_folder_and_is_not_written_to(synclab, tmp_path):
    assert "train.py:12" in synclab("report", "examples/slow").stdout
    assert (tmp_path / "profiles/slow/index.html").exists()


def test_the_screen_fits_a_terminal():
    profile = analyse(load_recording(HERE / "recordings/torchrun_under_exec.json.gz"))
    lines = "\n".join(screen.lines(profile)).split("\n")
    assert (len(lines) <= 42, max(map(len, lines)) <= 100) == (True, True)


def test_a_profile_as_it_travels_gives_the_same_screen(synclab, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(FORMAT_1, tmp_path / "in/profile.json")
    shutil.make_archive(tmp_path / "mail", "zip", tmp_path, "in")
    pretty = json.dumps(json.loads(FORMAT_1.read_text()), indent=2, sort_keys=True)
    (tmp_path / "copy.json").write_text(pretty, encoding="utf-8-sig", newline="\r\n")
    screens = [synclab("report", name).stdout for name in ("in", "mail.zip", "copy.json")]
    assert len({text.rpartition("Profile:")[0] for text in screens}) == 1
    assert "Waiting in CUDA" in screens[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:999], "cut short"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer synclab"),
        (lambda text: text.replace('"findings"', '"found"'), "a field is missing"),
        (lambda text: "[]", "not a profile"),
    ],
)
def test_a_damaged_profile_is_refused_by_name(synclab, tmp_path, change, words):
    (tmp_path / "profile.json").write_text(change(FORMAT_1.read_text()))
    done = synclab("report", ".")
    assert (done.returncode, words in done.stderr, "profile.json" in done.stderr) == (2, True, True)


def test_symbols_and_paths_stay_text(synclab, tmp_path):
    text = FORMAT_1.read_text().replace("faults_pytorch", "<script>[red]\\u001b[2J")
    (tmp_path / "profile.json").write_text(text)
    assert "<script>[red]?[2J" in synclab("report", ".").stdout
    assert "<script>" not in (tmp_path / "index.html").read_text()


def test_compare_shows_what_is_gone_and_new(synclab, stored, tmp_path):
    stored("before", "faults_pytorch-small_waits-faulty")
    stored("after", "faults_pytorch-small_waits-fixed")
    lines = synclab("compare", "before", "after").stdout.splitlines()
    fates = [(line.split(":")[0], line.split(": ")[-1]) for line in lines if ".py:" in line]
    assert fates == [("Gone", "a wait after every small kernel"), ("New", "bound by launches")]
    assert "Gone" in (tmp_path / "profiles/comparison/index.html").read_text()
    assert "not a profile" in synclab("compare", "before", "recorded/h100").stderr
    assert "would overwrite" in synclab("compare", "before", "after", "--out", "after").stderr


def test_a_site_that_has_become_small_is_not_shown_as_gone():
    rows = [
        {"site": f"a.py:{n}", "source": "", "does": "wait", "wall_s": 99 - n} for n in range(50)
    ]
    small = rows[0] | {"wall_s": 1}
    assert largest_sites({"sites": rows}, {"sites": [*rows[1:], small]})[0] == (rows[0], small)


def test_a_finding_whose_line_has_moved_is_still_there(synclab, stored, tmp_path):
    stored("before", "faults_pytorch-small_waits-faulty")
    (tmp_path / "after").mkdir()
    text = (tmp_path / "before/profile.json").read_text().replace(".py:38", ".py:45")
    (tmp_path / "after/profile.json").write_text(text)
    assert "Still there" in synclab("compare", "before", "after").stdout
