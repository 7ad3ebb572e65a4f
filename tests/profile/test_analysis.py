"""The analysis, on recordings from a GPU. Some have the form of `9df38c3`, with no steps."""

import json
import random
from pathlib import Path

import pytest

from synclab.catalog import lab_named
from synclab.paths import RECORDED, ROOT
from synclab.profile.analysis.analyse import analyse
from synclab.profile.analysis.kinds import KINDS, Candidate
from synclab.profile.analysis.ranking import merged_findings, side_by_side
from synclab.profile.analysis.stages import Stages
from synclab.profile.recording.model import ByPhase
from synclab.stacks.frames import Place

RECORDINGS = Path(__file__).with_name("recordings")
STEMS = {"C++": "faults", "PyTorch": "faults_pytorch", "CuPy": "faults_cupy"}
ROWS = json.loads((RECORDED / "profile_findings.json").read_text())["findings"]


def name_of(row, way="faulty"):
    return f"{STEMS[row['language']]}-{row['program']}-{way}"


def cases(rows):
    return pytest.mark.parametrize("row", rows, ids=lambda r: f"{r['language']}-{r['program']}")


def kinds(profile):
    return [finding.kind for finding in profile.findings]


def cuda_of(recording):
    (cuda,) = (process.cuda for process in recording.processes if process.cuda)
    return cuda


@cases([row for row in ROWS if row["lines"]])
def test_a_planted_fault_is_found_first_bounded_and_gone_once_fixed(profile_of, row):
    first = profile_of(name_of(row)).findings[0]
    assert first.kind == row["program"]
    assert Path(first.site).name in row["lines"]
    assert row["program"] not in kinds(profile_of(name_of(row, "fixed")))
    faulty_s, fixed_s = row.get("loop_s", (0, 0))
    if (saved_s := faulty_s - fixed_s) > 0:
        # Those times are of other processes, and no fix saves more than the whole of this loop.
        step = profile_of(name_of(row)).step
        assert min(saved_s, step.count * step.time_s) <= 1.001 * first.saves_time_at_most_s
        assert saved_s / 2 < first.saves_time_s < 2 * saved_s


@cases([row for row in ROWS if not row["lines"]])
def test_a_clean_program_has_no_finding_and_a_busy_thread_is_named(profile_of, row):
    large = [finding for finding in profile_of(name_of(row)).findings if finding.share > 0.05]
    assert [f.kind for f in large] == [row["program"]] * (row["program"] != "clean")
    assert all(finding.site.startswith("thread ") for finding in large)


def test_a_late_wait_that_cannot_have_slept_is_no_late_wake(recording):
    """That is how a spinning wait looks when other programs take its core."""
    late = recording("faults-late_wake-faulty")
    cuda_of(late).blocking_sync = 0
    assert kinds(analyse(late)) == ["small_waits"]


def test_a_process_whose_calls_were_not_seen_is_not_said_to_be_outside_cuda(recording):
    watched = recording("faults-spinning_wait-faulty")
    watched.attached, watched.processes[0].cuda, watched.processes[0].history = True, None, []
    profile = analyse(watched)
    assert profile.cpu_parts_s["outside"] == 0
    assert profile.cpu_parts_s["unknown"] > 0.45
    assert kinds(profile) == ["maybe_cuda"]


def test_cuptis_cost_for_a_graph_is_the_profilers_and_no_finding(profile_of):
    profile = profile_of("resnet_graph")
    assert not {"launch_bound", "full_queue"} & {*kinds(profile)}
    assert profile.cpu_parts_s["profiler"] > 0.03
    spans = [span for window in profile.timeline for span in window.spans]
    calls = {(span.label.split()[0], span.kind) for span in spans}
    assert {kind for call, kind in calls if call == "cudaGraphLaunch"} == {"call"}
    assert ("cudaDeviceSynchronize", "wait") in calls


def test_the_profilers_threads_are_no_part_of_the_programs_start_up(recording):
    graph = recording("resnet_graph")
    (process,) = (process for process in graph.processes if process.cuda)
    thread = next(thread for thread in process.threads if thread.name == "synclab")
    before = analyse(graph).cpu_parts_s
    thread.cpu_s += 1
    for _, outside in [*process.history, process.when_last_active]:
        outside[thread.tid] = outside.get(thread.tid, 0) + 1
    after = analyse(graph).cpu_parts_s
    assert after["profiler"] - before["profiler"] == pytest.approx(1, abs=0.02)
    assert after["start_up"] <= before["start_up"]


def test_exec_is_predicted_to_save_less_the_more_the_host_does_between_waits(recording):
    cuda = cuda_of(graph := recording("resnet_graph"))
    saved_s = []
    for between_us in (0, 100, 10_000, 100_000):
        for thread in cuda.threads:
            thread.between_ns = ByPhase(0, 1000 * between_us * cuda.rounds, 0)
        saved_s.append(analyse(graph).exec_saves_cpu_s)
    assert saved_s[0] > saved_s[1] > saved_s[2] == saved_s[3] > 0.7 * saved_s[0]


def test_torchrun_under_exec_adds_up_its_ranks(profile_of):
    profile = profile_of("torchrun_under_exec")
    assert max(site.calls for site in profile.sites if site.does == "wait") == 2 * 2 * 200
    assert profile.exec_saves_cpu_s == 0


def test_torch_profiler_is_noticed(profile_of):
    assert "torch.profiler lost" in " ".join(profile_of("beside_torch_profiler").notes)


def test_whatever_part_of_the_windows_is_lost_the_accounts_add_up(recording):
    seeded = random.Random(5)

    def some_of(rows):
        share = seeded.choice([0, 0.02, 0.7])
        return [row for row in rows if seeded.random() < share]

    for file in seeded.sample(sorted(RECORDINGS.glob("faults*")), 15):
        damaged = recording(file.name.removesuffix(".json.gz"))
        for cuda in filter(None, (process.cuda for process in damaged.processes)):
            for window in cuda.windows:
                window.calls, window.work = some_of(window.calls), some_of(window.work)
        profile = analyse(damaged)
        assert sum(profile.cpu_parts_s.values()) == pytest.approx(profile.cpu_s), file
        assert min(profile.cpu_parts_s.values()) >= 0, file
        assert all(f.saves_time_at_most_s <= profile.wall_s for f in profile.findings)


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
        waits = [
            Candidate("spinning_wait", Place("a.py:5"), f"It took {s} s", "", s, 0.9 * s)
            for s in cpu_s
        ]
        return merged_findings([waits], [Stages(0, 10)])[0].cost

    assert merged(1, 3) == "It took 3 s. With the line's other calls, the CPU is 4 s"
    assert merged(3) == merged(3, 0.001) == "It took 3 s"
