import codecs
import json

import pytest

from synclab import loading
from synclab.errors import BadInput
from synclab.loading import load_run
from synclab.paths import recorded_runs

LAB = "03_event_timing"


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(small_run):
    clean, saved = small_run("clean", [LAB]), small_run("saved", [LAB])
    for file in saved.iterdir():
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert load_run(saved).labs == load_run(clean).labs


def test_a_run_without_sidecars_is_read_for_what_it_holds(small_run):
    folder = small_run(labs=[LAB])
    for file in folder.glob("*.csv"):
        file.unlink()
    case = load_run(folder).lab(LAB).case("methods", method="events", kernel_us=10)
    assert case.pooled("read_us") == case.metrics["read_us"]


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("json", b"", "empty"),
        ("json", b'{"context": {', "cut short"),
        ("json", b"[]", "not a synclab result"),
        ("json", b'{"context": {}, "benchmarks": []}', "not a synclab result"),
        ("json", b'{"context": {"synclab_format": "2"}}', "has format 2"),
        ("json", b'{"context": {"synclab_format": "1"}}', "'benchmarks' is missing"),
        ("json", b'{"context": {"synclab_format": "1"}, "benchmarks": [3]}', "not as a lab"),
        ("json", "{}".encode("utf-16"), "Save it as UTF-8"),
        ("samples.csv", b"case,repetition,name,values\na,0,b,1 nan", "nan is not a measurement"),
        ("samples.csv", b"case;repetition;name;values\na;0;b;1", "'values' is missing"),
        ("timelines.csv", b"case,lane,kind,label,begin_us,end_us,job\na,b", "not as a lab"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(small_run, suffix, content, cause):
    file = small_run(labs=[LAB]) / f"{LAB}.{suffix}"
    file.write_bytes(content)
    with pytest.raises(BadInput, match=cause) as error:
        load_run(file.parent)
    assert str(error.value).startswith(f"{file}: ")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [("real_time", "1.5", "are in quotes"), ("name", "empty/way:new", "does not know ('new')")],
)
def test_an_edited_row_is_refused_with_the_cause(synclab, small_run, key, value, cause):
    def edit(document):
        row = next(row for row in document["benchmarks"] if row["name"] == "empty/way:queued")
        row[key] = value

    done = synclab("report", small_run(change=edit))
    assert done.returncode == 2
    assert "05_launch_overhead.json" in done.stderr
    assert cause in done.stderr


def test_a_file_past_the_limit_is_refused_unread(small_run):
    file = small_run(labs=[LAB]) / f"{LAB}.json"
    with file.open("wb") as grown:
        grown.truncate((loading.LARGEST_FILE_MIB << 20) + 1)
    with pytest.raises(BadInput, match="limit of 64 MiB"):
        load_run(file.parent)


@pytest.mark.parametrize("command", ["report", "claims"])
def test_the_commands_exit_2_with_one_line(synclab, tmp_path, command):
    for folder, cause in (("nowhere", "does not exist"), (tmp_path, "holds no lab's results")):
        done = synclab(command, folder)
        assert done.returncode == 2
        assert cause in done.stderr
        assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("folder", recorded_runs(), ids=lambda folder: folder.name)
def test_a_recorded_run_is_whole_small_and_from_a_commit(folder):
    run = load_run(folder)
    assert run.recorded
    assert not run.failures
    assert sum(file.stat().st_size for file in folder.glob("[0-9p]*.*")) < 2_000_000
    for lab in run.labs.values():
        json.loads((folder / f"{lab.name}.json").read_text(), parse_constant=pytest.fail)
        assert [case.name for case in lab.cases.values() if case.stopped] == []
    assert len(run.machine["commit"]) == 12
