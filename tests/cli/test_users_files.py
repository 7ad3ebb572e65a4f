"""A file that synclab did not write is never replaced. Its own, of any release, is."""

import zipfile
from pathlib import Path

import pytest

from synclab.course.gradebook.storage import Gradebook
from synclab.errors import BadInput
from synclab.report import write_comparison, write_report
from synclab.results import load_run
from synclab.run.plan import point_at

FORMAT_1 = Path(__file__).parents[1] / "results/format_1"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def refused(name, folder, action):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("mine")
    with pytest.raises(BadInput, match=f"{name} is not a file that synclab wrote"):
        action()
    assert contents(folder) == {folder / name: b"mine"}


@pytest.mark.parametrize(
    "name",
    [
        "index.html",
        "results.csv",
        "figures/05_launch_overhead_timeline.png",
        "figures/05_launch_overhead_timeline.svg",
        "traces/05_launch_overhead_timeline_queued.json",
    ],
)
def test_report(tmp_path, name):
    refused(name, tmp_path, lambda: write_report(load_run(FORMAT_1), tmp_path))


@pytest.mark.parametrize("name", ["index.html", "comparison.csv"])
def test_compare(tmp_path, name):
    refused(name, tmp_path, lambda: write_comparison([FORMAT_1, FORMAT_1], tmp_path))


@pytest.mark.parametrize("name", ["grades.csv", "feedback/a.txt"])
def test_grade_refuses_before_it_grades(synclab, tmp_path, name):
    (tmp_path / "class/a").mkdir(parents=True)

    def grade():
        done = synclab("grade", "class", "--out", "out")
        assert done.returncode == 2
        raise BadInput(done.stderr)

    refused(name, tmp_path / "out", grade)


@pytest.mark.parametrize(
    ("write", "names"),
    [
        (
            lambda out: write_report(load_run(FORMAT_1), out),
            ["results.csv", "index.html", "figures/05_launch_overhead_timeline.svg"],
        ),
        (lambda out: write_comparison([FORMAT_1], out), ["comparison.csv"]),
    ],
    ids=["report", "compare"],
)
def test_what_was_edited_is_kept_and_nothing_else(tmp_path, capsys, write, names):
    write(tmp_path)
    edited = set()
    for name in names:
        with (tmp_path / name).open("a") as file:
            file.write("My note\n")
        edited.add((tmp_path / name).read_bytes())
    write(tmp_path)
    assert set(contents(tmp_path / "replaced").values()) == edited
    assert capsys.readouterr().err.count("It is kept as") == len(names)
    assert "My note" not in (tmp_path / names[0]).read_text()


def test_a_file_named_latest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/latest").write_text("mine")
    point_at(FORMAT_1)
    assert (tmp_path / "runs/latest").read_text() == "mine"


@pytest.mark.corpus
def test_the_output_of_release_cacd80b_and_then_its_own_are_replaced(tmp_path, small_run):
    with zipfile.ZipFile(Path(__file__).parents[1] / "released/cacd80b.zip") as archive:
        archive.extractall(tmp_path)
    run = tmp_path / "output/run"
    for folder in "few", "many":
        for _ in range(2):
            write_comparison([run, FORMAT_1], tmp_path / "output" / folder)
        assert 'name="generator"' in (tmp_path / "output" / folder / "index.html").read_text()
    for _ in range(2):
        assert 'name="generator"' in write_report(load_run(run), run).read_text()
    book = Gradebook(tmp_path / "output/grades")
    book.refuse_foreign_files(["a"])
    assert book.record_of("a").marks["01_timer"].verdict == "fail"
