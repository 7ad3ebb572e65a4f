"""Runs a program as `synclab try` does, and keeps what a lesson's page needs to step through it.

A step is a CUDA call. A piece of queued work has the step that queued it, and the first step that
waited for it, directly or not. Only order is recorded, and no time.
"""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from synclab.cli.try_ import without_gpu
from synclab.errors import SynclabError
from synclab.files import write_text
from synclab.lessons.steps import digest_of, record_file
from synclab.paths import ROOT
from synclab.toolchain.compilers import find_toolchain
from synclab.try_.build import Program
from synclab.try_.outcome import Call, Outcome, QueuedWork
from synclab.try_.screen import wait_text

LONGEST_LOOP = 12  # In calls.
FOLDED_FROM = 4  # Rounds of a loop.
Item = dict[str, Any]


def line_of(place: str, source: str) -> int:
    file, _, line = place.rpartition(":")
    return int(line) if Path(file).name == Path(source).name else 0


def finishing_calls(calls: list[Call]) -> dict[int, int]:
    """By each piece of work's serial number, the call after which it is known to have ended."""
    before: dict[int, list[int]] = {}
    last: dict[str, list[int]] = {}
    finished: dict[int, int] = {}
    for index, call in enumerate(calls):
        for work in call.queued:
            before[work.serial] = [*work.after, *last.get(work.lane, [])]
            last[work.lane] = [work.serial]
        ended = list(call.awaited)
        while ended:
            if (serial := ended.pop()) not in finished:
                finished[serial] = index
                ended += before.get(serial, [])
    return finished


def grouped(calls: list[Call]) -> list[tuple[range, int]]:
    """The calls of each step, and how many rounds of a loop it stands for. A single call has 0."""
    keys = [(c.lane, c.place, c.name, c.why, bool(c.awaited)) for c in calls]

    def rounds(at: int, length: int) -> int:
        count, first = 1, keys[at : at + length]
        while keys[at + count * length : at + (count + 1) * length] == first:
            count += 1
        return count

    groups: list[tuple[range, int]] = []
    at = 0
    while at < len(calls):
        loops = ((length, rounds(at, length)) for length in range(1, LONGEST_LOOP + 1))
        length, count = next((loop for loop in loops if loop[1] >= FOLDED_FROM), (1, 1))
        groups += [(range(index, index + 1), 0) for index in range(at, at + length)]
        if count > 1:
            groups.append((range(at + length, at + length * count), count - 1))
        at += length * count
    return groups


def step_of(calls: list[Call], rounds: int, source: str) -> Item:
    call = calls[-1]
    name = call.name
    if name == "the launch":
        name = f"{call.queued[0].name if call.queued else 'kernel'}<<<>>>"
    if rounds:  # How often a loop polls depends on the machine, so that count is left out.
        counted = any(one.queued for one in calls)
        name, says = "The loop", f"goes round {rounds:,} more times" if counted else "goes on"
    elif call.awaited:
        says = wait_text(call)
    elif call.queued:
        says = f"queues work in {call.queued[0].lane}, and returns without waiting for it"
    else:
        says = "has nothing left to wait for" if "Synchronize" in name else "returns at once"
    waits = any(one.awaited and one.why for one in calls)
    place = {"line": line_of(call.place, source), "lane": call.lane}
    return place | {"name": name, "says": f"{name} {says}.", "waits": waits}


def record_of(outcome: Outcome, source: str) -> Item:
    calls, finished = outcome.calls, finishing_calls(outcome.calls)

    def is_news(serial: int, index: int) -> bool:
        return finished[serial] == index or calls[finished[serial]].lane != calls[index].lane

    # After a wait that CUDA does not promise, `try` has the next one wait for the same work again.
    calls = [
        replace(call, awaited=[s for s in call.awaited if is_news(s, index)])
        for index, call in enumerate(calls)
    ]
    groups = grouped(calls)
    step_at = {index: step for step, (group, _) in enumerate(groups) for index in group}
    faults = outcome.having("fault")
    racing = {serial for problem in faults for serial in problem.serials}
    queued = {work.serial: work for call in calls for work in call.queued}

    def key(step: int, work: QueuedWork) -> tuple[Any, ...]:
        others = (queued[serial].lane for serial in work.after if serial in queued)
        after = " and ".join(sorted(set(others) - {work.lane}))
        ended = step_at.get(finished.get(work.serial, -1))
        is_racing = work.serial in racing
        return work.lane, work.name, bool(work.is_kernel), after, step, ended, is_racing

    fields = "lane", "name", "kernel", "after", "queued", "ended", "fault", "count"
    alike = Counter(
        key(step_at[index], work) for index, call in enumerate(calls) for work in call.queued
    )
    steps = [step_of([calls[i] for i in group], rounds, source) for group, rounds in groups]
    steps += [
        {"line": line_of(place, source), "says": f"{problem.title.rstrip('.')}: {what}."}
        for problem in faults
        for place, what in problem.mentions
    ]
    if outcome.left_out:
        steps.append({"line": 0, "says": "The record ends here, but the program goes on."})
    work = [dict(zip(fields, (*one, count), strict=True)) for one, count in alike.items()]
    return {"digest": digest_of(source), "steps": steps, "work": work}


def record(source: str) -> Item:
    program = Program([ROOT / source], ["-std=c++17"])
    verdict, outcome = without_gpu(program, find_toolchain(), [], 30)
    if not isinstance(outcome, Outcome) or verdict.status == 2 or not outcome.calls:
        raise SynclabError(f"synclab try cannot record {source}: {verdict.text}")
    return record_of(outcome, source)


def write_record(source: str) -> None:
    made = record(source)
    lists = (
        f' "{name}": [\n  ' + ",\n  ".join(map(json.dumps, made[name])) + "]"
        for name in ("steps", "work")
    )  # A line for each item, so that a change reads well.
    write_text(
        record_file(source), f'{{"digest": "{made["digest"]}",\n' + ",\n".join(lists) + "}\n"
    )
