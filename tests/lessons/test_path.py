"""The path through the course, and the records that the pages step through."""

import json
import random
import re
from importlib import import_module

import pytest

from synclab import paths
from synclab.errors import BadInput
from synclab.lessons import steps
from synclab.lessons.path import lesson_named, lessons
from synclab.try_.outcome import Call, QueuedWork

MARKED = [re.findall(r"(?m)^<!--=steps (\S+)-->", one.file.read_text()) for one in lessons()]
SOURCES = sorted({source for sources in MARKED for source in sources})


def call(name="", queued=(), awaited=()):
    return Call(name, "the host", "", queued, awaited, "", True)


@pytest.fixture
def recorder(monkeypatch):
    monkeypatch.syspath_prepend(paths.ROOT / "docs/generator")
    return import_module("record_steps")


def test_the_bare_command_lists_the_labs_by_number_and_then_the_side_trips(synclab):
    said = synclab("lesson").stdout
    numbers = sorted(folder.name[:2] for folder in paths.ROOT.glob("labs/[0-9]*"))
    keys = re.findall(r"(?m)^  (\w+)", said)
    assert keys[: len(numbers)] == numbers
    assert sorted(keys[len(numbers) :]) == ["kernels", "profile", "pytorch"]
    assert re.search(r"^The core\n  00 (?s:.*)\n  05 .*\nGoing further\n  06 ", said)


def test_away_from_the_labs_a_lesson_says_where_its_commands_work(synclab):
    assert synclab("lesson", "0").stdout.endswith(f"this folder: cd {paths.ROOT}\n")


def test_every_exercise_belongs_to_one_lesson():
    owned = sorted(file for lesson in lessons() for file in lesson.exercises)
    assert owned == sorted(paths.EXERCISES.glob("[0-9]*/README.md"))


def test_a_lesson_has_several_names():
    assert {lesson_named(name).key for name in ["0", "00", "first_launch"]} == {"00"}
    with pytest.raises(BadInput, match=r"no lesson '99'\. The lessons are: 00_first_launch, "):
        lesson_named("99")


def test_a_record_is_not_used_once_its_program_has_changed(monkeypatch):
    assert all(map(steps.current_record, SOURCES))
    monkeypatch.setattr(steps, "digest_of", lambda _: "another")
    assert steps.current_record(SOURCES[0]) is None


def test_folding_loops_loses_no_call(recorder):
    seeded = random.Random(5)
    for _ in range(200):
        loops = (seeded.choices("abc", k=seeded.randint(1, 3)) for _ in range(4))
        names = [name for loop in loops for name in loop * seeded.randint(1, 9)]
        calls = [call(name) for name in names]
        groups = recorder.grouped(calls)
        assert [index for group, _ in groups for index in group] == list(range(len(names)))
        for group, rounds in (group for group in groups if group[1]):
            first = names[group.start - len(group) // rounds : group.start]
            assert [names[index] for index in group] == first * rounds


def test_a_wait_ends_all_that_its_work_came_after_and_nothing_else(recorder):
    def queue(serial, lane, *after):
        return call(queued=[QueuedWork(serial, "", True, lane, "", after)])

    calls = [queue(1, "a"), queue(2, "a"), queue(3, "a"), queue(4, "b", 2), queue(5, "c")]
    assert recorder.finishing_calls([*calls, call(awaited=[4])]) == {1: 5, 2: 5, 4: 5}


@pytest.mark.corpus
@pytest.mark.parametrize("source", SOURCES)
def test_a_record_says_what_try_says_today(recorder, can_compile, source):
    """How often a program polls, and the order of its threads, differ from run to run."""

    def said(record):
        single = (step for step in record["steps"] if step.get("name") != "The loop")
        return {(step["line"], step["says"]) for step in single if "Query" not in step["says"]}

    assert said(recorder.record(source)) == said(json.loads(steps.record_file(source).read_text()))
