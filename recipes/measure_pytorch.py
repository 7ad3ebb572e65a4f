"""Does PyTorch obey `set_wait_mode`? Measures the CPU cost of each of its waits, in both modes.

Takes the labs' flags, writes their format and exits as they do, so `synclab run` can include it.
"""

import argparse
import json
import random
import signal
import statistics
import sys
import time
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from cuda_wait_mode import set_wait_mode

KERNEL_CYCLES = 80_000_000  # 40 to 80 ms on most GPUs
DEADLINE_S = 120
WAITS = ("synchronize", "item", "event", "blocking_event")
CASES = {f"waits/wait:{w}/mode:{m}": (w, m) for w in WAITS for m in ("auto", "blocking")}
COUNTER = "cpu_pct"
Row = dict[str, Any]


def pytorch_waits(torch: Any) -> dict[str, Callable[[], object]]:
    one = torch.ones(1, device="cuda")

    def event(blocking: bool) -> None:
        marker = torch.cuda.Event(blocking=blocking)
        marker.record()
        marker.synchronize()

    return {
        "synchronize": torch.cuda.synchronize,
        "item": one.item,
        "event": lambda: event(blocking=False),
        "blocking_event": lambda: event(blocking=True),
    }


def measure(torch: Any, repetitions: int) -> list[Row]:
    waits = pytorch_waits(torch)
    for wait in waits.values():
        torch.cuda._sleep(1000)
        wait()

    rows = []
    for repetition in range(repetitions):
        for name, (wait_name, mode) in random.sample([*CASES.items()], len(CASES)):
            set_wait_mode(mode, torch.cuda.current_device())
            torch.cuda._sleep(KERNEL_CYCLES)
            wall, cpu = time.perf_counter(), time.process_time()
            waits[wait_name]()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            rows.append(
                {"name": name, "run_name": name, "run_type": "iteration", "iterations": 1}
                | {"repetitions": repetitions, "repetition_index": repetition, "time_unit": "us"}
                | {"real_time": wall * 1e6, "cpu_time": cpu * 1e6, COUNTER: 100 * cpu / wall}
            )
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--quick", dest="repetitions", action="store_const", const=3)
    effort.add_argument("--thorough", dest="repetitions", action="store_const", const=10)
    parser.add_argument("--device", type=int, default=0, metavar="N")
    parser.add_argument("--benchmark_out", type=Path, metavar="NAME.json")
    parser.add_argument("--progress", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--list", action="store_true", help="list the cases with their counters")
    options = parser.parse_args()
    if options.list:
        print(*(f"{name}\t{COUNTER}" for name in CASES), sep="\n")
        return 0

    out = options.benchmark_out
    if out and out.is_file() and out.stat().st_size and b'"synclab_format"' not in out.read_bytes():
        parser.error(f"{out} is not a lab's result, and would be replaced. Move it.")
    signal.alarm(DEADLINE_S)  # PyTorch's waits take no timeout.
    try:
        import torch
    except ImportError:
        print("pytorch: PyTorch is not installed for this Python.", file=sys.stderr)
        return 77
    if not torch.cuda.is_available():
        print("pytorch: no usable GPU: this PyTorch cannot use CUDA here.", file=sys.stderr)
        return 77

    if options.device not in (choices := range(torch.cuda.device_count())):
        print(f"pytorch: the choices for --device are {list(choices)}.", file=sys.stderr)
        return 2
    try:
        torch.cuda.set_device(options.device)
        rows = measure(torch, options.repetitions or 5)
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        print("pytorch: no usable GPU: it has too little free memory.", file=sys.stderr)
        return 77
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}: CPU, in % of a core\n")
    for name in sorted({row["name"] for row in rows}):
        share = statistics.median(row[COUNTER] for row in rows if row["name"] == name)
        print(f"  {name:42}{share:6.1f}")

    if options.benchmark_out:
        context = {
            "synclab_format": "1",
            "lab": "pytorch",
            "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "gpu_name": torch.cuda.get_device_name(),
            "pytorch": str(torch.__version__),
        }
        options.benchmark_out.write_text(json.dumps({"context": context, "benchmarks": rows}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
