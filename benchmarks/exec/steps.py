"""The loop that the Python programs here share. It knows nothing of synclab.

After warming up it prints "ready". For each line of input it runs its steps, and prints their
number, the seconds that they took and the whole process's CPU seconds. At the end of the input it
prints a hash of the program's output.
"""

import hashlib
import sys
import time
from collections.abc import Callable


def serve(
    step: Callable[[], object],
    steps: int,
    output: Callable[[], bytes],
    lead_in: int = 0,
    drain: Callable[[], object] = lambda: None,
) -> None:
    """A `lead_in` fills the queue, and the CPU is that of the steps which follow it.

    Launches into a full queue go in bursts, and do not show when the GPU gets the work done. So
    the time of such a step is taken over all of them, up to the end of the `drain`.
    """

    def run(count: int) -> None:
        for _ in range(count):
            step()

    run(max(3, steps // 4))
    drain()
    print("ready", flush=True)
    for _ in sys.stdin:
        began = time.perf_counter()
        run(lead_in or max(1, steps // 10))
        wall, cpu = time.perf_counter(), time.process_time()
        run(steps)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        drain()
        done = (time.perf_counter() - began) * steps / (lead_in + steps) if lead_in else wall
        print(steps, done, done * cpu / wall, flush=True)
    print(hashlib.sha256(output()).hexdigest(), flush=True)
