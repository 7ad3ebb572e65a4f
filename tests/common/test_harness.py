"""The labs' shared main, driven through a toy lab, and the real labs with no GPU in sight."""

import json
import os
import socket
import subprocess

import pytest
from stand_ins import has_driver

from synclab import paths
from synclab.catalog.registry import labs
from synclab.errors import BadInput
from synclab.results.loading import load_lab, load_run

LABS = [name for name in labs() if name[0].isdigit()]


def call(program, *flags, **environment):
    return subprocess.run(
        [program, *flags], env=os.environ | environment, capture_output=True, text=True, timeout=60
    )


@pytest.fixture
def out(tmp_path):
    return tmp_path / "00_toy.json"


def test_what_a_lab_writes_is_what_python_reads(toy, out):
    assert call(toy, f"--benchmark_out={out}").returncode == 0
    lab = load_lab(out)
    case = lab.case("count", **{"from": 10})
    assert case.metrics == {"value_us": [13.5] * 5, "odd": [0] * 5}
    assert case.samples == {"value_us": [list(range(10, 18))] * 5}
    assert lab.case("fault")["value_us"].value == pytest.approx(1 / 3, abs=1e-7)
    assert [(span.kind, span.end_us, span.job) for span in lab.case("fault").spans] == [
        ("call", 2, 0),
        ("kernel", 8.25, 0),
        ("compute", 9, None),
    ]


def test_files_made_by_hand_are_one_run_whatever_their_names(toy, tmp_path):
    call(toy, f"--benchmark_out={tmp_path}/a.json", "--benchmark_filter=count")
    call(toy, f"--benchmark_out={tmp_path}/b (1).json", "--benchmark_filter=fault")
    lab = load_run(tmp_path).lab("00_toy")
    assert list(lab.cases) == ["count/from:1", "count/from:10", "fault"]
    assert len(lab.case("fault").spans) == 3
    assert list(load_run(tmp_path / "b (1).json").lab("00_toy").cases) == ["fault"]
    call(toy, f"--benchmark_out={tmp_path}/c.json", "--benchmark_filter=fault")
    with pytest.raises(BadInput, match=r"b \(1\).json and c.json repeat the case fault"):
        load_run(tmp_path)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda lines: lines[:-1], "cut short at line 10"),
        (lambda lines: [*lines[:-1], lines[-1][:-12]], "cut short at line 11"),
        (lambda lines: lines + lines[-1:], "holds more than its JSON says"),
    ],
)
def test_a_sidecar_that_is_not_whole_is_noticed(toy, out, edit, cause):
    call(toy, f"--benchmark_out={out}")
    samples = out.with_suffix(".samples.csv")
    samples.write_text("".join(edit(samples.read_text().splitlines(keepends=True))))
    with pytest.raises(BadInput, match=cause):
        load_lab(out)


def test_the_json_is_strict_and_names_no_host_or_path(toy, out):
    call(toy, "--quick", f"--benchmark_out={out}", TOY_FAULT="nan")
    text = out.read_text()
    document = json.loads(text, parse_constant=pytest.fail)
    assert document["context"]["synclab_format"] == "1"
    assert document["context"]["effort"] == "quick"
    assert socket.gethostname() not in document["context"].values()
    assert str(toy.parent) not in text
    assert {"name", "real_time", "cpu_time", "time_unit"} <= document["benchmarks"][0].keys()


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("first", 1, 'the "first" repetition failed'),
        ("second", 1, "the second repetition failed"),
        ("third", 1, "the third repetition failed"),
        ("late_skip", 0, "skipped: this machine is too small"),
        ("nan", 1, "value_us came out as nan"),
        ("skip", 0, "skipped: this machine is too small"),
        ("memory", 0, "skipped: out of memory"),
    ],
)
def test_a_stopped_case_is_reported_and_the_others_are_kept(toy, out, fault, status, words):
    done = call(toy, f"--benchmark_out={out}", TOY_FAULT=fault)
    assert done.returncode == status
    assert words in done.stdout
    lab = load_lab(out)
    assert lab.case("fault").stopped == words
    assert len(lab.find("count")) == 2


def test_a_hang_is_stopped_and_leaves_nothing_that_looks_whole(toy, out):
    done = call(toy, f"--benchmark_out={out}", TOY_FAULT="hang")
    assert done.returncode == 1
    assert "the toy did not finish in 1 s" in done.stderr
    assert not list(out.parent.iterdir())


def test_a_rerun_keeps_each_earlier_result_as_a_backup(toy, out):
    earlier = []
    for effort in ("--quick", "--thorough", "--quick"):
        call(toy, effort, f"--benchmark_out={out}")
        earlier.append(out.with_suffix(".samples.csv").read_text())
    backups = sorted(out.parent.glob("00_toy.samples.csv.~*~"))
    assert [file.read_text() for file in backups] == earlier[:2]
    assert '"thorough"' in out.with_suffix(".json.~2~").read_text()
    assert load_run(out.parent).lab("00_toy").context["effort"] == "quick"


def test_a_filtered_rerun_does_not_inherit_old_sidecars(toy, out):
    call(toy, f"--benchmark_out={out}")
    call(toy, f"--benchmark_out={out}", "--benchmark_filter=count/from:1/")
    assert list(load_lab(out).cases) == ["count/from:1"]
    assert not out.with_suffix(".timelines.csv").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--fast"], "unknown argument --fast. The flags are:\n  --quick"),
        (["--quick", "--thorough"], "choose one"),
        (["--benchmark_filter=nothing"], "The experiments are: count fault"),
        ([f"--benchmark_out={__file__}/x.json"], "Does its folder exist?"),
        (["--benchmark_out=/no/such/folder/x.json"], "Does its folder exist?"),
    ],
)
def test_bad_usage(toy, flags, words):
    done = call(toy, *flags)
    assert done.returncode == 2
    assert words in done.stderr


def test_a_mistyped_filter_leaves_an_earlier_result_alone(toy, out):
    call(toy, f"--benchmark_out={out}")
    before = out.read_text()
    call(toy, f"--benchmark_out={out}", "--benchmark_filter=nothing")
    assert out.read_text() == before


def test_a_rerun_that_cannot_be_written_leaves_the_earlier_result_whole(toy, out):
    call(toy, "--quick", f"--benchmark_out={out}")
    before = {file: file.read_bytes() for file in out.parent.iterdir()}
    limited = f"trap '' XFSZ; ulimit -f 5; exec {toy} --thorough --benchmark_out={out}"
    assert "Is the disk full?" in call("bash", "-c", limited).stderr
    assert {file: file.read_bytes() for file in out.parent.iterdir()} == before


@pytest.mark.parametrize("suffix", [".json", ".samples.csv", ".timelines.csv"])
def test_a_file_of_the_users_is_not_replaced(toy, out, suffix):
    out.with_suffix(suffix).write_text("mine")
    done = call(toy, f"--benchmark_out={out}")
    assert done.returncode == 2
    assert f"00_toy{suffix} is not a lab's result" in done.stderr
    assert [file.read_text() for file in out.parent.iterdir()] == ["mine"]


def test_a_full_disk_is_a_failure(toy):
    done = call(toy, "--benchmark_out=/dev/full")
    assert done.returncode == 1
    assert "Is the disk full?" in done.stderr


def test_progress_counts_up_to_its_total(toy):
    lines = call(toy, "--quick", "--progress").stderr.splitlines()
    assert lines == [f"progress {done} 9" for done in range(1, 10)]


@pytest.mark.usefixtures("toy")
@pytest.mark.parametrize("lab", LABS)
def test_without_a_gpu_a_lab_says_why_and_what_next(lab):
    done = call(paths.program(lab), CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 77
    assert done.stderr.startswith(f"{lab}: no usable GPU: ")
    assert "synclab report recorded/h100" in done.stderr


def test_each_minimal_program_builds_alone_and_fails_aloud_without_a_gpu(minimal_programs):
    assert list(minimal_programs) == LABS
    for program in minimal_programs.values():
        done = call(program, CUDA_VISIBLE_DEVICES="")
        assert done.returncode == 1
        assert done.stdout == ""
        assert done.stderr.startswith("CUDA failed: ")
        if not has_driver():
            assert done.stderr == "CUDA failed: no NVIDIA driver was found.\n"
