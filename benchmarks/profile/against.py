"""Measures the time that this profiler adds to a step, beside what another version's adds.

The programs are those whose host is the limit, since the profiler costs most there.
"""

import argparse
import json
import os
import random
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from accuracy import Json, paused, profiled
from measure import ENVIRONMENT, PROGRAMS, Process, command_of, context_of, open_gpu

NAMES = ("gpt2", "resnet_graph", "short_waits")
TURNS, SECONDS = 4, 1.6  # For each process.
Group = list[tuple[str, Process]]


def started(stack: ExitStack, command: list[str], scratch: Path, other: Path, count: int) -> Group:
    theirs = ["env", f"PYTHONPATH={other / 'python'}", f"SYNCLAB_BIN={other / 'build/figures/bin'}"]
    group = []
    for _ in range(count):
        ours, its = (profiled(Path(tempfile.mkdtemp(dir=scratch)), command) for _ in range(2))
        ways = {"plain": command, "profile": ours, "other": [*theirs, *its]}
        group += [(way, Process(stack, words)) for way, words in ways.items()]
    return group


def watched(group: Group) -> list[Process]:
    return [process for way, process in group if way != "plain"]


def measured(name: str, group: Group) -> Json:
    """Each `synclab profile` is stopped, except in its own program's turns."""
    for _ in range(TURNS):
        for way, process in random.sample(group, len(group)):
            process.child.send_signal(signal.SIGCONT)
            until = time.monotonic() + SECONDS / TURNS
            process.take_turn()
            while way != "plain" and time.monotonic() < until:
                process.take_turn()
            if way != "plain":
                process.child.send_signal(signal.SIGSTOP)
    row: Json = {"program": name}
    for way, process in group:
        row.setdefault(f"{way}_step_us", []).append(1e6 * process.wall_s / process.steps)
    return row


def rows(other: Path, scratch: Path, count: int) -> Iterator[Json]:
    for name in NAMES:
        with ExitStack() as stack:
            group = started(stack, command_of(PROGRAMS[name], scratch), scratch, other, count)
            for _, process in group:
                process.line()
            with paused(watched(group)):
                yield measured(name, group)
            for _, process in group:
                process.finish()
                process.child.wait(60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout, built with the preset figures")
    parser.add_argument("--repetitions", type=int, default=4, metavar="N", help="processes a way")
    options = parser.parse_args()
    context = context_of(open_gpu(0)[0])
    del context["synclab_format"], context["lab"]
    os.environ.update(ENVIRONMENT)
    with tempfile.TemporaryDirectory() as scratch:
        found = list(rows(options.other.resolve(), Path(scratch), options.repetitions))
    print(json.dumps({"context": context, "against": found}, indent=1))


if __name__ == "__main__":
    main()
