import codecs
import csv
import json
import shutil
import zipfile

import pytest

from synclab.errors import BadInput
from synclab.paths import recorded_runs
from synclab.results import archives, loading
from synclab.results.conditions import warnings
from synclab.results.loading import load_run

LAB = "03_event_timing"


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(small_run):
    clean, saved = small_run("clean", [LAB]), small_run("saved", [LAB])
    for file in saved.iterdir():
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    assert load_run(saved).labs == load_run(clean).labs


@pytest.mark.parametrize("delimiter", ",;\t")
def test_sidecars_that_a_spreadsheet_saved_read_the_same(small_run, delimiter):
    clean, saved = small_run("clean", [LAB]), small_run("saved", [LAB])
    for file in saved.glob("*.csv"):
        rows = [row[::-1] for row in csv.reader(file.read_text().splitlines())]
        with file.open("w", newline="") as out:
            csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
            out.write(delimiter * 3)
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
        ("samples.csv", b"My results\ncase,repetition,name,values", "not the lab's header"),
        ("timelines.csv", b"case,lane,kind,label,begin_us,end_us,job\na,b", "cut short"),
        ("samples.csv", b"case,repetition,name,values\na,0,b,1e308", "not a measurement"),
        ("timelines.csv", b"", "empty"),
        ("json", b'{"context": {"synclab_format": "1"}, "benchmarks": []}', "no repetition"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(small_run, suffix, content, cause):
    def uncounted(document):
        document["context"] = {"synclab_format": "1"}

    file = small_run(labs=[LAB], change=uncounted) / f"{LAB}.{suffix}"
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


@pytest.mark.parametrize("top", ["", "my run/", "Downloads/my run/", "my run\\"])
def test_a_zip_reads_as_the_folder_does(small_run, tmp_path, top):
    folder = small_run(labs=[LAB])
    with zipfile.ZipFile(tmp_path / "Run.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.iterdir():
            archive.write(file, top + file.name)
            archive.write(file, f"{top}repeats/2/{file.name}")
            archive.writestr(f"__MACOSX/{top}._{file.name}", b"\0\5")
    run = load_run(tmp_path / "Run.ZIP", repeats=True)
    assert run.labs == load_run(folder).labs
    assert [list(repeat.labs) for repeat in run.repeats] == [[LAB]]


@pytest.mark.corpus
def test_a_zip_is_drawn_beside_itself(synclab, small_run, tmp_path):
    shutil.make_archive(tmp_path / "mailed", "zip", small_run(labs=["06_hidden_syncs"]))
    assert (
        synclab("report", "mailed.zip").stdout == f"Report: {tmp_path}/mailed_report/index.html\n"
    )


def test_a_bad_zip_is_named_with_the_cause(tmp_path, monkeypatch):
    path = tmp_path / "run.zip"

    def refusal(members=None):
        if members is not None:
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in members.items():
                    archive.writestr(name, content)
        with pytest.raises(BadInput) as error:
            load_run(path)
        return str(error.value).removeprefix(str(path))

    assert refusal({f"a/{LAB}.json": ""}) == f"/a/{LAB}.json: empty"
    assert refusal({"a/x.json": "", "b/x.json": ""}).endswith("Name one of: a, b")
    monkeypatch.setattr(archives, "LARGEST_ZIP_MIB", 1)
    assert "more than the limit of 1 MiB" in refusal({"x.json": " " * (2 << 20)})
    path.write_bytes(path.read_bytes()[:-30])
    assert refusal() == ": cut short, or not a zip"
    path.write_bytes(b"")
    assert refusal() == ": empty"


def test_another_tools_json_beside_a_run_is_left_out_aloud(small_run):
    folder = small_run(labs=[LAB])
    (folder / "claims.json").write_text("[]")
    run = load_run(folder)
    assert list(run.labs) == [LAB]
    assert warnings(run)[0].startswith("A file was left out: claims.json: not a synclab result")
    (folder / f"{LAB}.json").unlink()
    with pytest.raises(BadInput, match=r"claims\.json: not a synclab result"):
        load_run(folder)


def test_a_damaged_result_is_refused_whatever_its_name(small_run):
    folder = small_run(labs=[LAB])
    (folder / "mine.json").write_text((folder / f"{LAB}.json").read_text()[:5000])
    with pytest.raises(BadInput, match=r"mine\.json: cut short"):
        load_run(folder)


def test_joined_files_keep_their_conditions_and_must_share_a_machine(small_run):
    folder = small_run()

    def add_file(**context):
        document = json.loads((folder / "05_launch_overhead.json").read_text())
        document["context"] |= context
        document["benchmarks"] = [document["benchmarks"][0] | {"name": "more"}]
        (folder / "more.json").write_text(json.dumps(document))

    add_file(host_stolen_pct="60")
    assert warnings(load_run(folder))[0].startswith("The host was busy")
    add_file(gpu_name="Tesla T4")
    with pytest.raises(BadInput, match=r"more\.json differ in gpu_name"):
        load_run(folder)


def test_control_codes_and_broken_characters_do_not_get_in(small_run):
    def edit(document):
        document["context"]["cpu_name"] = "a\x1b[31m"
        document["benchmarks"][0]["name"] = "empty/way:\ud800"

    folder = small_run(change=edit)
    spans = folder / "05_launch_overhead.timelines.csv"
    spans.write_text(spans.read_text().replace("CPU", "C\x1bPU"))
    lab = load_run(folder).lab("05_launch_overhead")
    assert lab.context["cpu_name"] == "a?[31m"
    assert "empty/way:?" in lab.cases
    assert lab.case("timeline").spans[0].lane == "C?PU"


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


@pytest.mark.corpus
def test_a_folder_that_holds_one_run_can_be_drawn_again(synclab, small_run):
    small_run("runs/only")
    assert [synclab("report", "runs").returncode for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("kind", ["samples", "timelines"])
@pytest.mark.parametrize("delimiter", [";", ","])
def test_decimal_commas_are_named(small_run, kind, delimiter):
    folder = small_run(labs=["01_memcpy"])
    file = folder / f"01_memcpy.{kind}.csv"
    file.write_text(file.read_text().replace(",", delimiter).replace(".", ","))
    with pytest.raises(BadInput, match=f"{kind}.csv: has decimal commas"):
        load_run(folder)
