"""A stored profile, shown again and compared."""

import json
import random
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from synclab.cli.compare import compare
from synclab.cli.report import report
from synclab.errors import BadInput
from synclab.paths import EXAMPLES
from synclab.profile.folder import load_profile, save_profile
from synclab.profile.showing import screen
from synclab.profile.showing.comparison import largest_sites

FORMAT_1 = Path(__file__).with_name("format_1.json")


@pytest.fixture
def printed(tmp_path, monkeypatch, capsys):
    """Calls a command's function in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(command, *arguments):
        command(*arguments)
        return capsys.readouterr().out

    return call


@pytest.fixture
def stored(tmp_path, profile_of):
    def store(name, way):
        save_profile(profile_of(f"faults_pytorch-small_waits-{way}"), tmp_path / name)
        return Path(name)

    return store


def has_all_of(new, old):
    if isinstance(old, dict):
        return all(has_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_all_of, new, old))
    return new == old


def test_format_1_opens_whole(synclab, tmp_path):
    done = synclab("report", FORMAT_1, "--out", "out")
    profile, page = json.loads(FORMAT_1.read_text()), (tmp_path / "out/index.html").read_text()
    assert "synclab lesson 05" in done.stdout
    assert all(row["site"] in page for row in profile["findings"] + profile["sites"])
    assert "http" not in page
    assert 'class="kernel"' in page

    events = json.loads((tmp_path / "out/trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert len(slices) == sum(len(window["spans"]) for window in profile["timeline"])
    for first, second in pairwise(sorted(slices, key=lambda event: (event["tid"], event["ts"]))):
        assert first["ts"] >= 0 <= first["dur"]
        assert first["tid"] != second["tid"] or first["ts"] + first["dur"] < second["ts"] + 0.011


@pytest.mark.parametrize("file", [FORMAT_1, *sorted(EXAMPLES.glob("*/profile.json"))])
def test_a_released_profile_is_written_back_with_every_value(tmp_path, file):
    save_profile(load_profile(file), tmp_path)
    assert has_all_of(*(json.loads(each.read_text()) for each in (tmp_path / "profile.json", file)))


def test_the_example_works_from_any_folder_and_is_not_written_to(printed):
    assert "train.py:12" in printed(report, Path("examples/slow"))
    assert Path("profiles/slow/index.html").exists()


def test_the_screen_fits_a_terminal(profile_of):
    lines = "\n".join(screen.lines(profile_of("trainer"))).split("\n")
    assert len(lines) <= 42
    assert max(map(len, lines)) <= 100


def test_a_profile_as_it_travels_gives_the_same_screen(printed, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(FORMAT_1, tmp_path / "in/profile.json")
    shutil.make_archive(tmp_path / "mail", "zip", tmp_path, "in")
    pretty = json.dumps(json.loads(FORMAT_1.read_text()) | {"mine": 1}, indent=2, sort_keys=True)
    (tmp_path / "copy.json").write_text(pretty, encoding="utf-8-sig", newline="\r\n")
    screens = [printed(report, Path(name)) for name in ("in", "mail.zip", "copy.json")]
    assert len({text.rpartition("Profile:")[0] for text in screens}) == 1
    assert "Waiting in CUDA" in screens[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[:999], "cut short"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer synclab"),
        (lambda text: text.replace('"findings"', '"found"'), "wrong: findings is not a list"),
        (lambda text: text.replace('"calls": ', '"calls": 0.5, "x": '), r"sites\[0\].calls is not"),
        (lambda text: text.replace('"wall_s": ', '"wall_s": NaN, "x": '), "wall_s is not in range"),
        (lambda text: text.replace('"exit": ', '"driver": '), "a field is missing.*exit"),
        (lambda text: "[]", "not a profile"),
    ],
)
def test_a_damaged_profile_is_refused_by_name(tmp_path, change, words):
    (tmp_path / "profile.json").write_text(change(FORMAT_1.read_text()))
    with pytest.raises(BadInput, match=f"profile.json: .*{words}"):
        report(tmp_path)


def test_a_profile_with_any_one_value_changed_is_shown_or_refused(printed, tmp_path):
    whole, seeded, shown = json.loads(FORMAT_1.read_text()), random.Random(3), 0
    whole["timeline"] = [window | {"spans": window["spans"][-5:]} for window in whole["timeline"]]
    for _ in range(60):
        parent = profile = json.loads(json.dumps(whole))
        key = seeded.choice(sorted(whole.keys() - {"generator"}))
        while parent[key] and isinstance(parent[key], dict | list) and seeded.random() < 0.8:
            parent = parent[key]
            key = seeded.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        parent[key] = seeded.choice([None, 0, -1, 10**400, "", [], {}, True])
        (tmp_path / "profile.json").write_text(json.dumps(profile))
        with suppress(BadInput):
            shown += "Profile:" in printed(report, tmp_path)
    assert 0 < shown < 30


def test_symbols_and_paths_stay_text(printed, tmp_path):
    text = FORMAT_1.read_text().replace("faults_pytorch", "<script>[red]\\u001b[2J")
    (tmp_path / "profile.json").write_text(text)
    assert "<script>[red]?[2J" in printed(report, tmp_path)
    assert "<script>" not in (tmp_path / "index.html").read_text()


def test_compare_shows_what_is_gone_and_new(printed, stored):
    before, after = stored("before", "faulty"), stored("after", "fixed")
    lines = printed(compare, [before, after]).splitlines()
    changes = [(line.split(":")[0], line.split(": ")[-1]) for line in lines if ".py:" in line]
    assert changes[0] == ("Gone", "a wait after every small kernel")
    assert ": a wait after every small kernel" in printed(compare, [after, before]).split("New")[1]
    assert "New" in Path("profiles/comparison/index.html").read_text()
    with pytest.raises(BadInput, match="not a profile"):
        compare([before, Path("recorded/h100")])
    with pytest.raises(BadInput, match="would overwrite"):
        compare([before, after], after)


def test_a_released_profile_compares_with_a_new_one_and_keeps_its_bound(printed, stored):
    text = printed(compare, [FORMAT_1, stored("after", "fixed")])
    assert "Gone: " in text
    assert "A step" not in text
    assert "(an upper bound)" in Path("profiles/comparison/index.html").read_text() + printed(
        report, FORMAT_1, Path("again")
    )


def test_a_site_that_has_become_small_is_not_shown_as_gone():
    profile = load_profile(FORMAT_1)
    site = replace(profile.sites[0], source="")
    sites = [replace(site, site=f"a.py:{n}", wall_s=99 - n) for n in range(50)]
    small = replace(sites[0], wall_s=1)
    before, after = replace(profile, sites=sites), replace(profile, sites=[*sites[1:], small])
    assert largest_sites(before, after)[0] == (sites[0], small)


def test_a_finding_whose_line_has_moved_is_still_there(printed, stored):
    before, after = stored("before", "faulty"), stored("after", "faulty")
    text = (after / "profile.json").read_text()
    assert ".py:38" in text
    (after / "profile.json").write_text(text.replace(".py:38", ".py:45"))
    assert "Still there" in printed(compare, [before, after])
