"""Random programs, judged by the checker and by a plain account of who knows what."""

import itertools
import random
from pathlib import Path

import pytest
from programs import build_quickly, run_once

from synclab.try_.timeline import lay_out

pytestmark = pytest.mark.usefixtures("can_compile")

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


def test_a_race_is_reported_exactly_when_no_wait_orders_two_accesses(tmp_path):
    program = build_quickly(Path(__file__).with_name("scripted.cu"), tmp_path)
    chance, racy = random.Random(16), 0
    for _ in range(120):
        letters = chance.choices("RWWrwEEFFessd", k=14)
        steps = [(letter, chance.randrange(4), chance.randrange(3)) for letter in letters]
        script = "\n".join(" ".join(map(str, step)) for step in steps)
        outcome, _ = run_once(program, given=script)
        assert outcome.ended
        assert {problem.kind for problem in outcome.problems} == (
            {"race"} if has_race(steps) else set()
        ), steps
        racy += has_race(steps)

        timeline = lay_out(outcome)
        for first, second in timeline.arrows:
            assert first.end <= (second.end if second.kind == "wait" else second.begin)
    assert 30 < racy < 90


def graph_has_race(nodes, order, edges):
    before = {}
    for node in order:
        before[node] = set().union(*({one} | before[one] for one, other in edges if other == node))
    return any(
        nodes[one][1] == nodes[other][1]
        and "w" in (nodes[one][0] + nodes[other][0]).lower()
        and one not in before[other]
        for one, other in itertools.combinations(order, 2)
    )


def test_a_graph_orders_two_nodes_exactly_when_edges_lead_from_one_to_the_other(tmp_path):
    program = build_quickly(Path(__file__).with_name("scripted_graph.cu"), tmp_path)
    chance, racy = random.Random(29), 0
    for _ in range(50):
        nodes = [(chance.choice("RRrWw"), chance.randrange(3)) for _ in range(7)]
        order = chance.sample(range(len(nodes)), len(nodes))
        edges = [pair for pair in itertools.combinations(order, 2) if chance.random() < 0.65]
        lines = [f"N {kind} {word}" for kind, word in nodes] + [f"E {a} {b}" for a, b in edges]
        outcome, _ = run_once(program, given="\n".join(lines))
        expected = graph_has_race(nodes, order, edges)
        assert outcome.ended
        assert {problem.kind for problem in outcome.problems} == ({"race"} if expected else set())
        racy += expected
    assert 10 < racy < 40
