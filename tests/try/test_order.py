"""Random programs, judged by the checker and by a plain account of who knows what."""

import random
from pathlib import Path

import pytest

from synclab.toolchain.compilers import find_toolchain
from synclab.try_.build import Program, build_gpu_less
from synclab.try_.runs import run_gpu_less
from synclab.try_.timeline import lay_out

LINKED = {0: (0, 1, 2), 1: (0, 1), 2: (0, 2), 3: (3,)}  # Whose earlier work a stream follows.


def has_race(steps):
    host, streams, events, accesses = set(), [set() for _ in LINKED], {}, []
    for number, (step, stream, item) in enumerate(steps):
        ahead = set().union(*(streams[other] for other in LINKED[stream]))
        known = host
        if step in "RWEF":
            known = streams[stream] = (
                host | ahead | (events.get(item, set()) if step == "F" else set())
            )
        if step == "E":
            events[item] = set(known)
        elif step == "e":
            host |= events.get(item, set())
        elif step == "s":
            host |= ahead if stream == 0 else streams[stream]
        elif step == "d":
            host = host.union(*streams)
        elif step in "RWrw":
            for earlier, its_step, its_item in accesses:
                if its_item == item and "w" in (step + its_step).lower() and earlier not in known:
                    return True
            accesses.append((number, step, item))
            known.add(number)
    return False


@pytest.mark.usefixtures("toy", "built_once")
def test_a_race_is_reported_exactly_when_no_wait_orders_two_accesses(tmp_path):
    program, script = tmp_path / "program", tmp_path / "script"
    build_gpu_less(
        Program([Path(__file__).with_name("scripted.cu")], []), find_toolchain(), program
    )
    chance, racy = random.Random(16), 0
    for _ in range(120):
        letters = chance.choices("RWWrwEEFFessd", k=14)
        steps = [(letter, chance.randrange(4), chance.randrange(3)) for letter in letters]
        script.write_text("\n".join(" ".join(map(str, step)) for step in steps))
        with script.open("rb") as given:
            outcome = run_gpu_less([program], 60, tmp_path, given)
        assert outcome.ended
        assert {problem.kind for problem in outcome.problems} == (
            {"race"} if has_race(steps) else set()
        ), steps
        racy += has_race(steps)

        timeline = lay_out(outcome)
        for first, second in timeline.arrows:
            assert first.end <= (second.end if second.kind == "wait" else second.begin)
    assert 30 < racy < 90
