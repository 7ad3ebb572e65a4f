"""A step's account and its findings, in recordings that are made up so that the truth is known."""

import random
from dataclasses import fields

import pytest

from synclab.profile.analysis.analyse import analyse
from synclab.profile.analysis.steps import steps_of
from synclab.profile.recording import model
from synclab.profile.recording.model import NONE, ByPhase, Streak, TracedCall, TracedWork
from synclab.stacks.frames import Place

US, MS, BEGAN = 1000, 1_000_000, 10**9
STEPS, TRACED_STEPS = 200, 8
LAUNCH_NS, LATENCY_NS = 5 * US, 2 * US
CALLS = {
    "launch": ("cuLaunchKernel", "launch", "plain"),
    "sync": ("cuStreamSynchronize", "sync", "plain"),
    "work": ("cuLaunchKernel", "launch", "pause"),
    "sleep": ("cuLaunchKernel", "launch", "pause"),
    "load": ("cuModuleLoadData", "load", "plain"),
}


def made(kind, **values):
    empty = {ByPhase: NONE, int: 0, float: 0.0}
    return kind(**{f.name: empty.get(f.type, []) for f in fields(kind)} | values)


def running(count):
    return ByPhase(0, round(count), 0)


def site(what, line, **counts):
    call, role, how = CALLS[what]
    return made(
        model.CallCounts, call=call, role=role, how=how, place=Place(line, line=1), **counts
    )


def played(step, steps, launch_ns=LAUNCH_NS):
    """Gives the calls, the work and a step's time. An action is (what, length_us, device)."""
    now, free_at, window, begins = BEGAN, {}, model.Window([], []), []
    for _ in range(steps):
        begins.append(max([now, *free_at.values()]))
        for index, (what, length_us, *device) in enumerate(step):
            begin, number, device = now, len(window.calls), sum(device)
            if what == "launch":
                now += launch_ns
                start = max(now, free_at.get(device, 0))
                free_at[device] = end = start + length_us * US
                window.work.append(TracedWork(0, device, 7 + device, start, end, number, 0))
            elif what == "sync":
                now = max([now, *free_at.values()]) + LATENCY_NS
            else:
                now += length_us * US
            window.calls.append(TracedCall(1, 1, index, begin, now, number))
    return window, (begins[-1] - begins[1]) / (steps - 2)


def recorded(step, traced_launch_ns=LAUNCH_NS):
    plain, step_ns = played(step, TRACED_STEPS)
    launches, loop_ns = sum(what == "launch" for what, *_ in step) * STEPS, step_ns * STEPS
    ended, sites = BEGAN + round(loop_ns), []
    for index, ((what, *_), call) in enumerate(zip(step, plain.calls[-len(step) :], strict=True)):
        wall_ns = running((call.end - call.begin) * STEPS)
        counts = {"calls": running(STEPS), "wall_ns": wall_ns, "rounds": STEPS}
        counts |= {"cpu_ns": wall_ns if what == "work" else NONE, "last_call": ended}
        counts |= {"cycle_ns": running(loop_ns), "cycle_queued": running(launches)}
        sites.append(site(what, f"a.py:{index}", **({} if what == "launch" else counts)))
    thread = made(model.ThreadCounts, tid=1, last_call=ended, launches=running(launches))
    thread.launch_ns = running(launches * LAUNCH_NS)
    cuda = made(model.CudaCounts, first_launch=BEGAN, threads=[thread], sites=sites, names=["k"])
    cuda.windows = [played(step, TRACED_STEPS, traced_launch_ns)[0]]
    cuda.streaks = [Streak(BEGAN, ended, running(launches), running(loop_ns))]
    process = made(model.Process, name="a", cuda=cuda, when_last_active=model.OutsideCuda(0, {}))
    return model.Recording(BEGAN, ended, 0, [], False, 0, None, [process], state="ended")


def found(step):
    return [(finding.kind, finding.site) for finding in analyse(recorded(step)).findings]


def random_step(seeded, waits):
    step = [("launch", seeded.choice([1, 3, 20, 400])) for _ in range(seeded.randint(20, 60))]
    for action in [("sync", 0)] * waits + [("work", seeded.randint(300, 3000))] * 2:
        step.insert(seeded.randint(1, len(step)), action)
    return step


def test_the_account_adds_up_and_the_busy_share_is_that_of_the_untraced_steps():
    seeded = random.Random(33)
    for _ in range(25):
        step = random_step(seeded, seeded.randint(1, 3))
        profile = analyse(recorded(step, traced_launch_ns=4 * LAUNCH_NS))
        work_s = sum(length_us for what, length_us in step if what == "launch") / 1e6
        assert profile.step.count == STEPS
        assert profile.gpu_busy == pytest.approx(work_s / profile.step.time_s, abs=0.01)
        assert sum(profile.step.parts_s.values()) == pytest.approx(profile.step.time_s)
        assert min(profile.step.parts_s.values()) >= 0


def test_a_waits_estimate_is_what_its_removal_saves_and_its_bound_is_never_less():
    seeded, judged = random.Random(34), 0
    for _ in range(25):
        step = random_step(seeded, 1)
        without = [action for action in step if action[0] != "sync"]
        saved_s = (played(step, 30)[1] - played(without, 30)[1]) * STEPS / 1e9
        for finding in analyse(recorded(step)).findings:
            if finding.kind in ("no_overlap", "small_waits"):
                assert finding.saves_time_s == pytest.approx(saved_s, rel=0.1)
                assert finding.saves_time_at_most_s >= 0.999 * saved_s
                judged += 1
    assert judged > 10


def test_of_two_waits_in_a_row_the_one_that_held_the_host_gets_the_idle_time():
    step = [("launch", 5000), ("sync", 0), ("launch", 1), ("sync", 0), ("work", 2000)]
    assert found(step) == [("no_overlap", "a.py:1"), ("host_work", "a.py:4")]


def test_a_server_that_sleeps_between_requests_is_not_told_to_queue_its_next_work():
    step = [("work", 300), ("launch", 2000), ("sync", 0), ("sleep", 9000)]
    assert "no_overlap" not in dict(found(step))
    assert "no_overlap" in dict(found([*step[:-1], ("work", 9000)]))
    assert analyse(recorded(step)).step.sleeps_at == "a.py:3"


def test_a_gpu_that_was_not_traced_is_not_called_idle():
    made_up = recorded([("launch", 5000), ("sync", 0), ("work", 5000)])
    made_up.processes[0].cuda.windows = []
    profile = analyse(made_up)
    assert (profile.findings, profile.gpu_busy, profile.step.parts_s) == ([], None, {})


def test_a_loop_that_never_waits_has_a_step_too():
    step = [("launch", 1)] * 300
    profile = analyse(recorded(step))
    assert (profile.step.count, profile.step.time_s) == (STEPS, pytest.approx(1.5e-3))
    assert [finding.kind for finding in profile.findings] == ["launch_bound"]


@pytest.mark.parametrize(
    ("step", "busy"),
    [
        ([("launch", 4000), ("sync", 0), ("work", 6000)], 0.4),
        ([("launch", 5000, 0), ("sync", 0), ("launch", 5000, 1), ("sync", 0)], 0.5),
        ([("launch", 9000, 0), ("launch", 9000, 1), ("sync", 0)], 1),
        ([("launch", 1000, 0), ("launch", 9000, 1), ("sync", 0)], 1),
    ],
    ids=["one", "two in turn", "side by side", "one little used"],
)
def test_the_busy_share_is_that_of_the_busiest_gpu(step, busy):
    assert analyse(recorded(step)).gpu_busy == pytest.approx(busy, abs=0.02)


def loop(begin_ms, end_ms, calls, what="sync", phase=running):
    counts = {"calls": phase(calls), "cycle_ns": phase((end_ms - begin_ms) * MS)}
    counts |= {"first_call": begin_ms * MS, "last_call": end_ms * MS, "rounds": calls}
    return site(what, what, cycle_queued=phase(10 * calls), **counts)


def once(count):
    return ByPhase(count, 0, 0)


def marker_of(sites, *streaks_ms):
    """A streak is its beginning and end, and may have a count of launches."""
    streaks = [
        Streak(begin * MS, end * MS, running(sum(queued) or end - begin), NONE)
        for begin, end, *queued in streaks_ms
    ]
    return steps_of(made(model.CudaCounts, sites=sites, streaks=streaks), 0, 0).marker


def test_a_line_that_waits_several_times_in_a_step_does_not_mark_it():
    made_up = recorded([("launch", 5), ("sync", 0), ("launch", 5), ("sync", 0), ("launch", 5)])
    sites = made_up.processes[0].cuda.sites
    sites[1].calls = running(4 * STEPS)
    step = analyse(made_up).step
    assert (step.site, step.count) == ("a.py:3", STEPS)


def test_a_long_compilation_between_two_launches_is_not_the_steady_state():
    sites = [loop(1, 20_000, 9), loop(21_000, 22_000, 5)]
    assert marker_of(sites, (1, 20_000, 2), (21_000, 22_000, 30_000)) == 1


def test_an_autotuners_loop_is_start_up_but_loads_that_go_on_to_the_end_are_the_step():
    tuning = [loop(1, 30_000, 5000), loop(1, 30_000, 300, "load", once)]
    assert marker_of([*tuning, loop(30_100, 31_000, 50)], (900, 1000), (30_100, 31_000)) == 2
    assert marker_of(tuning, (900, 1000)) == 1


def in_a_library(wait):
    wait.role, wait.place = "event_sync", Place("libcudnn.so+0x10")
    return wait


def test_a_tuner_that_interrupts_the_loop_does_not_make_all_before_it_start_up():
    sites = [in_a_library(loop(5, 9000, 300, phase=once)), loop(9100, 9200, 20)]
    tuning, last = [(5, 400, 5000), (8100, 9000, 5000)], (9100, 9200, 200)
    assert marker_of(sites, *tuning, last) == 1
    streaks = tuning[0], (1000, 8000, 20_000), tuning[1], last
    assert marker_of([*sites, loop(1000, 8000, 2000)], *streaks) == 2
    # This one never waits, so no site marks its steps.
    assert marker_of(sites, tuning[0], (1000, 8000, 90_000), tuning[1], last) == -1


def test_a_librarys_wait_in_each_step_is_no_tuner_for_a_few_lazy_loads():
    wait = in_a_library(loop(100, 2000, 400))
    wait.calls, wait.cycle_ns = ByPhase(6, 394, 0), ByPhase(30 * MS, 1870 * MS, 0)
    assert marker_of([wait], (130, 1000), (1001, 2000)) == 0


def test_a_few_lazy_loads_before_and_after_the_steps_are_not_the_step():
    assert marker_of([loop(1, 2000, 20, "load", once), loop(500, 1900, 25)], (500, 1900)) == 1
