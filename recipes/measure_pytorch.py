"""The lab `pytorch`: which operations wait for the GPU, and what each wait costs the CPU.

Takes the labs' flags, writes their format and exits as they do, so `synclab run` can include it.
"""

import argparse
import asyncio
import json
import random
import signal
import statistics
import sys
import time
from collections.abc import Callable
from datetime import datetime, timezone
from itertools import count
from pathlib import Path
from typing import Any

import census
import event_loop
import stream_races
from cuda_wait_mode import set_wait_mode
from gate import Gate

KERNEL_CYCLES = 80_000_000  # 40 to 80 ms on most GPUs
DEADLINE_S = 300
WAITS = ("synchronize", "item", "event", "blocking_event", "torch_event", "blocking_torch_event")
CASES = {f"waits/wait:{w}/mode:{m}": (w, m) for w in WAITS for m in ("auto", "blocking")}
COUNTER = "cpu_pct"
VERSIONS = ("faulty", "fixed")
Repetition = dict[str, Any]
LISTED = {name: [COUNTER] for name in CASES}
for library, operations in census.OPERATIONS.items():
    counters = ["blocked", "control_blocked", *["noticed"] * (library == "pytorch")]
    LISTED |= {f"census/library:{library}/operation:{name}": counters for name in operations}
LISTED |= {f"early_read/version:{name}": ["wrong", "tries"] for name in VERSIONS}
LISTED |= {f"timer/way:{way}": ["reading_us"] for way in census.TIMERS}
LISTED |= {f"event_loop/way:{way}": ["delay_us"] for way in event_loop.WAYS}
for race in stream_races.IN_PYTORCH + stream_races.WITH_CUPY:
    LISTED |= {stream_races.name_of(race, version): ["wrong", "tries"] for version in VERSIONS}


def row_of(name: str, repetition: int = 0, repetitions: int = 1) -> Repetition:
    return (
        {"name": name, "run_name": name, "run_type": "iteration", "iterations": 1}
        | {"repetitions": repetitions, "repetition_index": repetition, "time_unit": "us"}
        | {"real_time": 0, "cpu_time": 0}
    )


def pytorch_waits(torch: Any) -> dict[str, Callable[[], object]]:
    one = torch.ones(1, device="cuda")

    def event(kind: Any, blocking: bool) -> None:
        marker = kind(blocking=blocking)
        marker.record()
        marker.synchronize()

    waits = {
        "synchronize": torch.cuda.synchronize,
        "item": one.item,
        "event": lambda: event(torch.cuda.Event, blocking=False),
        "blocking_event": lambda: event(torch.cuda.Event, blocking=True),
    }
    if hasattr(torch, "accelerator"):  # From then on, torch.Event takes the GPU by default.
        waits["torch_event"] = lambda: event(torch.Event, blocking=False)
        waits["blocking_torch_event"] = lambda: event(torch.Event, blocking=True)
    return waits


def measure(torch: Any, repetitions: int) -> list[Repetition]:
    waits = pytorch_waits(torch)
    for wait in waits.values():
        torch.cuda._sleep(1000)
        wait()

    rows = []
    cases = [(name, case) for name, case in CASES.items() if case[0] in waits]
    for repetition in range(repetitions):
        for name, (wait_name, mode) in random.sample(cases, len(cases)):
            set_wait_mode(mode, torch.cuda.current_device())
            torch.cuda._sleep(KERNEL_CYCLES)
            wall, cpu = time.perf_counter(), time.process_time()
            waits[wait_name]()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            times = {"real_time": wall * 1e6, "cpu_time": cpu * 1e6, COUNTER: 100 * cpu / wall}
            rows.append(row_of(name, repetition, repetitions) | times)
    return rows


def measure_races(
    gate: Gate, races: list[stream_races.Race], torch: Any, cupy: Any = None
) -> list[Repetition]:
    return [
        row_of(stream_races.name_of(race, version))
        | stream_races.count_wrong(gate, race, version == "fixed", torch, cupy)
        for race in races
        for version in VERSIONS
    ]


def measure_order(torch: Any, repetitions: int) -> list[Repetition]:
    set_wait_mode("auto", torch.cuda.current_device())
    rows = [
        row_of(f"timer/way:{way}", repetition, repetitions)
        | census.timer(torch, way, KERNEL_CYCLES // 4)
        for repetition in range(repetitions)
        for way in census.TIMERS
    ]
    rows += [
        row_of(f"event_loop/way:{way}", repetition, repetitions)
        | {"delay_us": asyncio.run(event_loop.worst_delay_us(torch, way, KERNEL_CYCLES))}
        for repetition in range(repetitions)
        for way in event_loop.WAYS
    ]
    gate = Gate()
    if gate.blocks(lambda: None):
        skip = {"error_occurred": True, "error_message": "skipped: launches are synchronous here"}
        return rows + [
            row_of(name) | skip for name in LISTED if name.startswith(("census", "early", "races"))
        ]
    for version in VERSIONS:
        wrong = census.early_read(gate, torch, version == "fixed")
        rows.append(row_of(f"early_read/version:{version}") | wrong)
    rows += [row_of(name) | found for name, found in census.census(gate, "pytorch", torch)]
    rows += measure_races(gate, stream_races.IN_PYTORCH, torch)
    try:
        import cupy

        cupy.cuda.Device(torch.cuda.current_device()).use()
        rows += [row_of(name) | found for name, found in census.census(gate, "cupy", cupy)]
        rows += measure_races(gate, stream_races.WITH_CUPY, torch, cupy)
    except (ImportError, OSError, RuntimeError) as error:  # It may lack its compiler.
        reason = f"skipped: CuPy is not usable here ({type(error).__name__})"
        skip = {"error_occurred": True, "error_message": reason}
        measured = {row["name"] for row in rows}
        left = (name for name in LISTED if name.startswith(("census", "races")))
        rows += [row_of(name) | skip for name in left if name not in measured]
    return rows


def print_rows(rows: list[Repetition]) -> None:
    for name, counters in LISTED.items():
        if found := [row for row in rows if row["name"] == name]:
            values = (
                f"{key} {statistics.median(row[key] for row in found):.5g}" for key in counters
            )
            print(f"  {name:56}{found[0].get('error_message') or ', '.join(values)}")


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
        print(*("\t".join([name, *counters]) for name, counters in LISTED.items()), sep="\n")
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
        rows += measure_order(torch, options.repetitions or 5)
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        print("pytorch: no usable GPU: it has too little free memory.", file=sys.stderr)
        return 77
    print(
        f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}. 1 is yes, and 0 is no.\n"
    )
    print_rows(rows)

    if out:
        context = {
            "synclab_format": "1",
            "lab": "pytorch",
            "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "gpu_name": torch.cuda.get_device_name(),
            "pytorch": str(torch.__version__),
        }
        if out.is_file() and not out.is_symlink():  # A measurement cannot be made again.
            backups = (Path(f"{out}.~{number}~") for number in count(1))
            out.rename(next(backup for backup in backups if not backup.exists()))
        out.write_text(json.dumps({"context": context, "benchmarks": rows}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
