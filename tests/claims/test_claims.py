import json

import pytest

from synclab.claims.verdicts import all_claims, judge, judge_all
from synclab.paths import RECORDED
from synclab.results.conditions import Reading
from synclab.results.loading import load_run

CLAIMS = {claim.id: claim for claim in all_claims()}
LONG = "kernel_us:100000"
SHARED = "trade/core:shared/kernel_us"
STEADY = "length:steady/kernel_us:10000"

# The usual verdict, and made-up data that must turn it: (cases, metric, value).
OPPOSITES = {
    "A1": ("holds", "thread_a/program:as_asked", "blocked", 0),
    "A2": ("fails", "census/default:legacy/call:cudaMemcpy_to_host", "blocked", 1),
    "A3": ("fails", "thread_a/program:as_answered", "blocked", 0),
    "A4": ("holds", "thread_a/program:pinned", "blocked", 1),
    "A5": ("holds", "returns", "blocked", 1),
    "A6": ("holds", f"wake/mode:spin/{LONG}", "cpu_pct", 89),
    "A7": ("holds", f"wake/mode:yield/{LONG}", "cpu_pct", 89),
    "A8": ("holds", f"wake/mode:blocking/{LONG}", "cpu_pct", 6),
    "A9": ("holds", "wake/mode:blocking/kernel_us:10000", "wake_us", 1),
    "A10": ("holds", f"{SHARED}:10000/mode:yield", "kept_pct", 40),
    "A11": ("fails", f"{SHARED}:10000/mode:blocking", "mean_wake_us", 90_000),
    "A12": ("holds", f"{SHARED}:100/mode:yield", "mean_wake_us", 1),
    "A13": ("holds", f"wake/mode:auto/{LONG}", "cpu_pct", 89),
    "A14": ("holds", "calls/call:memcpy/mode:blocking", "cpu_pct", 6),
    "A15": ("fails", "waits/wait:synchronize/mode:blocking", "cpu_pct", 6),
    "A16": ("fails", f"{SHARED}:100/mode:blocking", "kept_pct", 105),
    "B1": ("holds", "split/mode:yield", "system_pct", 24),
    "B2": ("fails", "control/thread:sleeps", "cpu_pct", 6),
    "B3": ("fails", f"wake/mode:blocking/{LONG}", "cpu_pct", 99),
    "B4": ("holds", "thread_b/mode:auto/waiters:2", "kept_pct", 76),
    "B5": ("fails", "depth", "queued", 32),
    "B6": ("holds", "overlap/order:launch_compute_copy", "total_us", 20_000),
    "B7": ("fails", "calls", "cpu_pct", 4),
    "B8": ("holds", f"waits/way:sleep_1000us/{STEADY}", "cpu_pct", 6),
    "B9": ("fails", "flags/mode:yield", "reads_back", 0),
    "C1": ("holds", f"waits/way:stream_query/{STEADY}", "cpu_pct", 89),
    "C2": ("holds", "dispatch/jobs:uneven/way:round_robin", "over_ideal", 1.0),
    "C3": ("fails", f"waits/way:stream_sync/{STEADY}", "cpu_pct", 3),
    "C4": ("holds", "races/race:stream_order/version:fixed", "wrong", 1),
    "C5": ("holds", "concurrent/streams:2", "overlapped", 0),
    "C6": ("holds", "dispatch/jobs:uneven/way:threads", "over_ideal", 1.5),
    "C7": ("fails", "dispatch/jobs:uneven/way:threads", "cpu_pct", 15),
    "C8": ("fails", "pipeline/kernel_us:10000/memory:pinned/order:by_stage", "total_us", 20_000),
    "C9": ("fails", "races/race:shared_buffer/version:faulty", "wrong", 0),
    "C10": ("fails", "first", "thread_pct", 6),
    "C11": ("fails", "dispatch/jobs:even/way:round_robin", "over_ideal", 1.2),
    "D1": ("holds", "thread_d/core:shared/load:light/mode:auto", "kept_pct", 40),
    "D2": ("fails", "returns", "blocked", 1),
    "D3": ("fails", "thread_d/core:shared/load:heavy", "kept_pct", 89),
    "D4": ("fails", f"wake/mode:auto/{LONG}", "cpu_pct", 4),
    "D5": ("fails", "thread_d/core:shared/load:fused/mode:auto", "kept_pct", 91),
    "D6": ("holds", "split/way:queued/launches:1000", "total_us", 10_400),
    "D7": ("holds", "blocks/blocks:16", "total_us", 60_000),
    "D8": ("holds", "split/mode:auto", "user_pct", 89),
    "D9": ("fails", "methods/method:clock_blocking/kernel_us:10000", "read_us", 10_300),
    "D10": ("holds", f"waits/way:eventfd_poll/{STEADY}", "thread_pct", 6),
    "E1": ("holds", "cpu_between/version:faulty/cpu_us:10000", "read_us", 20_000),
    "E2": ("fails", "methods/method:events/kernel_us:10", "read_us", 10.9),
    "E3": ("holds", "methods/method:events/kernel_us:10000", "read_us", 10_110),
    "E4": ("holds", "pitfalls/pitfall:other_stream", "read_us", 10_000),
    "E5": ("holds", "sequence/steps:kernel_cpu_kernel", "units", 12),
    "E6": ("fails", "offset/between:device_sync", "offset_change_us", -40),
    "E7": ("holds", "record", "blocked", 1),
}
UNDECIDED = {"h100": (), "h200": ("A16",)}  # Where a recorded interval spans the threshold.


def plant(run, claim, cases, metric, *values):
    """Sets the metric in the case of that name, or in all the cases below it."""
    lab = run.lab(CLAIMS[claim].lab)
    found = [case for name, case in lab.cases.items() if f"{name}/".startswith(f"{cases}/")]
    assert found
    for case in found:
        case.metrics[metric] = list(values) if len(values) > 1 else [*values] * 5


def verdict(run, claim):
    return judge(CLAIMS[claim], run)


def test_there_are_55_claims_and_only_two_have_no_opposite_here():
    counts = {"A": 16, "B": 10, "C": 11, "D": 10, "E": 8}
    assert list(CLAIMS) == [f"{t}{n}" for t, count in counts.items() for n in range(1, count + 1)]
    assert len(all_claims()) == 55
    assert CLAIMS.keys() - OPPOSITES.keys() == {"B10", "E8"}


@pytest.mark.parametrize("machine", ["h100", "h200"])
def test_the_recorded_verdicts(machine):
    found = {v.claim.id: v for v in judge_all(load_run(RECORDED / machine))}
    expected = {claim: row[0] for claim, row in OPPOSITES.items()}
    expected |= dict.fromkeys(UNDECIDED[machine], "inconclusive")
    expected |= {"B10": "untested", "E8": "untested"}
    assert {claim: v.verdict for claim, v in found.items()} == expected
    assert all("spans the threshold" in found[claim].why for claim in UNDECIDED[machine])


@pytest.mark.parametrize("claim", OPPOSITES)
def test_opposite_data_turns_the_verdict(h100, claim):
    usual, *change = OPPOSITES[claim]
    before = verdict(h100, claim)
    plant(h100, claim, *change)
    after = verdict(h100, claim)
    assert (before.verdict, after.verdict) == (usual, "fails" if usual == "holds" else "holds")
    assert before.why != after.why


def test_e8_is_judged_under_wsl2(h100):
    h100.lab("03_event_timing").context["os_kernel"] = "Linux 5.15.167.4-microsoft-standard-WSL2"
    assert verdict(h100, "E8").verdict == "fails"
    plant(h100, "E8", "unflushed", "started", 1, 1, 0, 1, 1)
    assert verdict(h100, "E8").verdict == "holds"


def test_an_interval_across_the_threshold_is_inconclusive(h100):
    plant(h100, "A8", f"wake/mode:blocking/{LONG}", "cpu_pct", 3, 4, 4.5, 6, 7)
    assert verdict(h100, "A8").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("claim", "change"),
    [
        ("A1", ("thread_a", "control_blocked", 1)),
        ("A2", ("census/default:legacy/call:cudaDeviceSynchronize", "blocked", 0)),
        ("A6", ("control/thread:watches_memory", "cpu_pct", 50)),
        ("A9", ("control/thread:watches_memory", "wake_us", -30)),
        ("A10", ("alone", "kept_pct", 50)),
        ("C8", ("pipeline/kernel_us:300/memory:pinned/order:one_stream", "total_us", 1)),
        ("C4", ("races/race:stream_order/version:faulty", "wrong", 0)),
        ("E6", ("offset", "offset_change_us", 40)),
    ],
)
def test_a_control_that_misbehaves_makes_it_inconclusive(h100, claim, change):
    plant(h100, claim, *change)
    found = verdict(h100, claim)
    assert found.verdict == "inconclusive"
    assert found.why.startswith("A control misbehaved")


@pytest.mark.parametrize(
    ("key", "value", "spoils", "cause"),
    [
        ("launches_block", "yes", Reading.ORDER | Reading.TIME | Reading.CPU, "synchronous"),
        ("host_stolen_pct", "50", Reading.TIME | Reading.CPU, "host was busy"),
        ("gpu_pause_us", "2000", Reading.TIME | Reading.CPU, "GPU was shared"),
        ("cpu_quota_cores", "0.5", Reading.TIME | Reading.CPU, "quota"),
        ("cpu_clock_tick_us", "1e+04", Reading.CPU, "steps of over 1 ms"),
    ],
)
def test_bad_conditions_spoil_what_rests_on_them_and_no_more(h100, key, value, spoils, cause):
    for lab in h100.labs.values():
        lab.context[key] = value
    for claim, (usual, *_) in OPPOSITES.items():
        found = verdict(h100, claim)
        if CLAIMS[claim].rests_on & spoils:
            assert found.verdict == "inconclusive", claim
            assert cause in found.why, claim
        else:
            assert found.verdict == usual, claim
    assert verdict(h100, "B10").verdict == "untested"  # No lab decides it.


def test_a_host_that_got_busy_after_the_start_is_noticed(h100):
    plant(h100, "C1", "conditions", "host_stolen_pct", 0, 15, 14, 16, 0)
    assert verdict(h100, "C1").verdict == "inconclusive"


def test_a_yielding_auto_is_not_taken_for_a_spinning_one(h100):
    plant(h100, "A13", "split/mode:auto", "user_pct", 56)
    assert verdict(h100, "A13").verdict == "fails"


def test_throttled_threads_do_not_refute_c6(h100):
    plant(h100, "C6", *OPPOSITES["C6"][1:])
    h100.lab("08_wait_for_any").context["cpu_quota_cores"] = "2"
    assert verdict(h100, "C6").verdict == "inconclusive"


def test_a_wake_up_just_below_zero_is_still_sooner(h100):
    plant(h100, "A9", "wake/mode:spin/kernel_us:10000", "wake_us", -0.5)
    assert verdict(h100, "A9").verdict == "holds"


def test_a_clear_gain_with_short_kernels_is_enough_for_c8(h100):
    plant(h100, "C8", "pipeline/kernel_us:300/memory:pinned/order:by_stream", "total_us", 2500)
    assert verdict(h100, "C8").verdict == "holds"


def test_one_overlap_shows_that_streams_can_overlap(h100):
    plant(h100, "C5", "concurrent/streams:2", "overlapped", 0, 0, 1, 0, 0)
    assert verdict(h100, "C5").verdict == "holds"


def test_clocks_that_agree_count_as_set_to_each_other(h100):
    plant(h100, "E6", "offset/between:device_sync", "apart_us", 0.1)
    assert verdict(h100, "E6").verdict == "holds"


def test_a_skipped_case_is_untested_and_a_failed_one_inconclusive(h100):
    case = h100.lab("05_launch_overhead").case("depth")
    for stop, expected in (("skipped: too small", "untested"), ("wrong bytes", "inconclusive")):
        case.stopped = stop
        found = verdict(h100, "B5")
        assert found.verdict == expected
        assert stop in found.why


def test_the_command_judges_what_the_run_holds(synclab, small_run):
    folder = small_run()
    listed = {row["id"]: row for row in json.loads(synclab("claims", folder, "--json").stdout)}
    judged = [claim for claim, row in listed.items() if row["verdict"] != "untested"]
    assert judged == ["A5", "B5", "D2", "D6", "D7"]
    assert listed["A1"]["why"] == "Not measured: 01_memcpy is not in this run."
    assert listed["D2"]["evidence"] == "the launch waited: no"
    assert "may well have been true" in listed["D2"]["note"]
    ratio = listed["D7"]["figures"][-1]
    assert 0.9 < ratio["low"] <= ratio["value"] <= ratio["high"] < 1.1

    text = synclab("claims", folder, COLUMNS=200).stdout
    assert "D2  FAILS  A launch returns only when its kernel has ended" in text
    assert "3 holds, 2 fails, 0 inconclusive, 50 untested" in text


def test_two_verdicts_say_how_far_they_go(h100):
    assert "for pinned memory only" in verdict(h100, "C8").why
    assert "Notifier writes to one from a stream callback" in verdict(h100, "D10").why
