"""What the Python programs here share. They speak as faults.cu does."""

import sys
import time
from collections.abc import Callable

Step = Callable[[], object]


def run(programs: dict[str, Callable[[bool], tuple[Step, int]]], finish: Step) -> None:
    """A program gives its step, and how often to take it."""
    print("ready", flush=True)
    sys.stdin.readline()
    step, steps = programs[sys.argv[1]](sys.argv[2] == "fixed")
    for _ in range(3):
        step()
    finish()
    began = time.perf_counter()
    for _ in range(steps):
        step()
    finish()
    print(time.perf_counter() - began, flush=True)
