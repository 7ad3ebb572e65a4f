"""The analysis, on recordings from an H100."""

import json
import random
from pathlib import Path

import pytest

from synclab.catalog import lab_named
from synclab.paths import RECORDED, ROOT
from synclab.profile.analysis import analyse, merged_findings, side_by_side
from synclab.profile.kinds import KINDS, Finding
from synclab.profile.stages import Stages
from synclab.profile.store import load_recording
from synclab.profile.symbols import Frame, bare, native_place

RECORDINGS = Path(__file__).with_name("recordings")
STEMS = {"C++": "faults", "PyTorch": "faults_pytorch", "CuPy": "faults_cupy"}
ROWS = json.loads((RECORDED / "profile_findings.json").read_text())["findings"]


def profile_of(name):
    return analyse(load_recording(RECORDINGS / f"{name}.json.gz"))


def findings(row, way="faulty"):
    return profile_of(f"{STEMS[row['language']]}-{row['program']}-{way}")["findings"]


def cases(rows):
    return pytest.mark.parametrize("row", rows, ids=lambda r: f"{r['language']}-{r['program']}")


@cases([row for row in ROWS if row["lines"]])
def test_a_planted_fault_is_found_first_bounded_and_gone_once_fixed(row):
    first = findings(row)[0]
    assert (first["kind"], Path(first["site"]).name in row["lines"]) == (row["program"], True)
    assert row["program"] not in [finding["kind"] for finding in findings(row, "fixed")]
    if (saved_s := row["loop_s"][0] - row["loop_s"][1]) > 0:
        assert saved_s <= first["saves_time_at_most_s"] <= 1.5 * saved_s


@cases([row for row in ROWS if not row["lines"]])
def test_a_clean_program_has_no_finding_and_a_busy_thread_is_named(row):
    large = [finding for finding in findings(row) if finding["share"] > 0.05]
    assert [f["kind"] for f in large] == [row["program"]] * (row["program"] != "clean")
    assert all(finding["site"].startswith("thread ") for finding in large)


def test_a_late_wait_that_cannot_have_slept_is_no_late_wake():
    """That is how a spinning wait looks when other programs take its core."""
    recording = load_recording(RECORDINGS / "faults-late_wake-faulty.json.gz")
    for cuda in filter(None, (process["cuda"] for process in recording["processes"])):
        cuda["blocking_sync"] = 0
    assert [finding["kind"] for finding in analyse(recording)["findings"]] == ["small_waits"]


def test_a_late_wakes_bound_has_a_margin_over_the_estimated_idle_time():
    profile = profile_of("faults-late_wake-faulty")
    bound_s = profile["findings"][0]["saves_time_at_most_s"]
    assert bound_s == pytest.approx(1.15 * profile["sites"][0]["gpu_idle_s"])


def test_a_pageable_copys_bound_leaves_the_time_that_its_bytes_need_on_the_link():
    def bound_s(times):
        recording = load_recording(RECORDINGS / "faults-pageable_copy-faulty.json.gz")
        (cuda,) = filter(None, (process["cuda"] for process in recording["processes"]))
        for site in cuda["sites"]:
            site["bytes"] = [times * count for count in site["bytes"]]
        return analyse(recording)["findings"][0]["saves_time_at_most_s"]

    crossing_s = 200 * (32 << 20) / 128e9
    assert bound_s(1) - bound_s(11) == pytest.approx(10 * crossing_s, rel=0.1)
    assert bound_s(1000) == bound_s(0) > bound_s(1)  # So fast a link is not PCIe.


def test_cuptis_cost_for_a_graph_is_the_profilers_and_no_finding():
    profile = profile_of("resnet_graph")
    assert [finding["kind"] for finding in profile["findings"]] == ["spinning_wait"]
    assert profile["cpu_parts_s"]["profiler"] > 0.03
    spans = [span for window in profile["timeline"] for span in window["spans"]]
    kinds = {(text.split()[0], kind) for _, kind, text, *_ in spans}
    assert {kind for call, kind in kinds if call == "cudaGraphLaunch"} == {"call"}
    assert ("cudaDeviceSynchronize", "wait") in kinds


def test_the_profilers_threads_are_no_part_of_the_programs_start_up():
    recording = load_recording(RECORDINGS / "resnet_graph.json.gz")
    (process,) = (process for process in recording["processes"] if process["cuda"])
    thread = next(thread for thread in process["threads"] if thread["name"] == "synclab")
    before = analyse(recording)["cpu_parts_s"]
    thread["cpu_s"] += 1
    for _, outside in [*process["history"], process["when_last_active"]]:
        outside[str(thread["tid"])] = outside.get(str(thread["tid"]), 0) + 1
    after = analyse(recording)["cpu_parts_s"]
    assert after["profiler"] - before["profiler"] == pytest.approx(1, abs=0.02)
    assert after["start_up"] <= before["start_up"]


def test_exec_is_predicted_to_save_less_the_more_the_host_does_between_waits():
    recording = load_recording(RECORDINGS / "resnet_graph.json.gz")
    (cuda,) = filter(None, (process["cuda"] for process in recording["processes"]))
    saved_s = []
    for between_us in (0, 100, 10_000, 100_000):
        for thread in cuda["threads"]:
            thread["between_ns"] = [0, 1000 * between_us * cuda["rounds"], 0]
        saved_s.append(analyse(recording)["exec_saves_cpu_s"])
    assert saved_s[0] > saved_s[1] > saved_s[2] == saved_s[3] > 0.7 * saved_s[0]


def test_torchrun_under_exec_adds_up_its_ranks_and_names_its_workers():
    profile = profile_of("torchrun_under_exec")
    assert "pt_data_worker" in profile["findings"][0]["site"]
    assert max(site["calls"] for site in profile["sites"] if site["does"] == "wait") == 2 * 2 * 200
    assert profile["exec_saves_cpu_s"] == 0


def test_torch_profiler_is_noticed():
    assert "torch.profiler lost" in " ".join(profile_of("beside_torch_profiler")["notes"])


def test_whatever_part_of_the_windows_is_lost_the_accounts_add_up():
    seeded = random.Random(5)
    for file in seeded.sample(sorted(RECORDINGS.iterdir()), 15):
        recording = load_recording(file)
        for cuda in filter(None, (process["cuda"] for process in recording["processes"])):
            for window in cuda["windows"]:
                for key in window:
                    share = seeded.choice([0, 0.02, 0.7])
                    window[key] = [row for row in window[key] if seeded.random() < share]
        profile = analyse(recording)
        parts = profile["cpu_parts_s"].values()
        assert (sum(parts), min(parts) >= 0) == (pytest.approx(profile["cpu_s"]), True), file
        assert all(f["saves_time_at_most_s"] <= profile["wall_s"] for f in profile["findings"])


def test_every_kind_has_a_lesson_and_is_in_the_docs():
    page = (ROOT / "docs/profile.md").read_text()
    for name, kind in KINDS.items():
        row = next(line for line in page.splitlines() if f"`{name}`" in line)
        assert lab_named(kind.lesson) in row


def test_time_adds_up_only_over_processes_that_run_one_after_another():
    assert side_by_side([Stages(0, 10), Stages(10, 20), Stages(50, 60)]) == pytest.approx(1)
    assert side_by_side([Stages(0, 10)] * 4) == pytest.approx(4)


def test_a_line_with_several_waits_states_all_of_the_cpu_that_its_saving_comes_from():
    def merged(*cpu_s):
        waits = [Finding("spinning_wait", "a.py:5", f"It took {s} s", s, 0.9 * s) for s in cpu_s]
        return merged_findings([waits], [Stages(0, 10)])[0].cost

    assert merged(1, 3) == "It took 3 s. With the line's other calls, the CPU is 4 s"
    assert merged(3) == merged(3, 0.001) == "It took 3 s"


def test_a_users_function_may_be_named_like_cudas():
    stack = [
        Frame("cudaStreamSynchronize", module="/app"),
        Frame("cudaSolve()", "/a.cu", 9, "/app"),
    ]
    assert native_place([*stack, Frame("main", "/a.cu", 20, "/app")]).site == "/a.cu:9"


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("void V<std::vector<int> >::go<2>(int, float*) const", "V::go"),
        ("(anonymous namespace)::solve(int) [clone .isra.0]", "solve"),
        ("main::{lambda()#1}::operator()() const", "main::{lambda#1}::operator"),
    ],
)
def test_a_functions_name_loses_only_its_types(symbol, name):
    assert bare(symbol) == name
