"""Where the start-up ends."""

import random
from types import SimpleNamespace

import pytest

from synclab.profile.analysis.loops import loop_began_ns
from synclab.profile.recording.model import ByPhase


def site(role, last_call, looping=0, rounds=0, calls=1, wall_ns=0, call="cuCall", how="plain"):
    counts = {"calls": ByPhase(0, calls, 0), "wall_ns": ByPhase(0, wall_ns, 0), "rounds": rounds}
    return SimpleNamespace(
        role=role, call=call, how=how, looping=looping, last_call=last_call, **counts
    )


def loop(began, ended, rounds=200):
    return site("sync", ended, began, rounds)


def loads(last_call, calls=50, **rest):
    return site("load", last_call, calls=calls, **rest)


def began(*sites):
    return loop_began_ns(SimpleNamespace(sites=sites, first_launch=1))


TUNING = loop(100, 1100), loads(1090)


def test_the_start_up_ends_with_the_tuning_whether_or_not_the_work_waits():
    assert began(*TUNING, loop(1110, 1300)) == 1100
    assert began(*TUNING, site("graph", 9000, how="slow")) == 1100


def test_the_tuners_other_waits_go_with_it():
    assert began(*TUNING, loop(90, 1080), loop(95, 1101, rounds=900), loop(1110, 2000)) == 1100


def test_tuning_in_mid_run_does_not_make_what_came_before_a_start_up():
    assert began(loop(10, 1000), loop(1100, 2100), loads(2090), loop(2110, 3000)) == 10


@pytest.mark.parametrize(
    "others",
    [
        [loads(1101), loop(1110, 2000)],
        [loads(600), loop(1110, 2000)],
        [loads(1090, calls=5), loop(1110, 2000)],
        [loads(1090, wall_ns=300), loop(1110, 2000)],
        [loads(1090, call="cuModuleUnload"), loop(1110, 2000)],
        [loads(1090), loop(1110, 1150), site("free", 2000)],
    ],
    ids=["next stage's", "halfway", "few", "expensive", "unloads", "little follows"],
)
def test_other_loads_do_not_make_a_loop_a_tuners(others):
    assert began(loop(100, 1100), *others) == 100


def test_loads_never_end_the_start_up_sooner_nor_after_the_work():
    seeded, moved = random.Random(14), 0
    for _ in range(500):
        spans = (sorted(seeded.sample(range(2, 1000), 2)) for _ in range(seeded.randint(1, 4)))
        loops = [loop(*span) for span in spans]
        with_loads = began(*loops, *(loads(seeded.randrange(1000)) for _ in range(10)))
        assert began(*loops) <= with_loads < max(each.last_call for each in loops)
        moved += with_loads > began(*loops)
    assert moved > 20


@pytest.mark.parametrize(
    ("tuner", "start_up_s", "findings"),
    [
        ("cudnn", 24, [("spinning_wait", "loss.item()")]),
        ("jax", 70, []),
        ("jax_convolutions", 35, [("full_queue", "p = step(p)")]),
    ],
)
def test_autotuning_on_an_h100_is_start_up_and_no_finding(profile_of, tuner, start_up_s, findings):
    """ResNet-50's training with cudnn.benchmark, and two networks' with JAX's defaults."""
    profile = profile_of(f"{tuner}_autotuning")
    assert [(finding.kind, finding.source) for finding in profile.findings] == findings
    assert profile.cpu_parts_s["start_up"] > start_up_s
