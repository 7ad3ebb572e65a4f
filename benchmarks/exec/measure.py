"""Runs ordinary programs plain, under BlockingSync and under `synclab exec`.

Takes the labs' flags, writes their format and exits as they do, so `synclab run exec` can run it.
Each repetition is a fresh process for each way. Processes start side by side to save time, and are
then measured one at a time, in random order, while the others sleep.
"""

import argparse
import csv
import ctypes
import json
import os
import platform
import random
import re
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

HERE = Path(__file__).parent
WAYS = {"plain": None, "blocking": "blocking", "exec": "adaptive"}
DEADLINE_S = 180  # For one line of a program's output.
# JAX would take most of the GPU's memory, and time rival kernels to choose among them.
ENVIRONMENT = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "XLA_FLAGS": "--xla_gpu_autotune_level=0"}
Repetition = dict[str, Any]  # As Google Benchmark writes one. A list holds raw samples.


@dataclass(frozen=True)
class Program:
    source: str
    arguments: str
    needs: str  # Python's packages, or nvcc.
    gpu_gib: float
    turns: int = 4  # For each process.


PROGRAMS = {
    "resnet_graph": Program("with_pytorch.py", "resnet_graph", "torch torchvision", 1.5),
    "resnet_inference": Program("with_pytorch.py", "resnet_inference", "torch torchvision", 3),
    "resnet_training": Program("with_pytorch.py", "resnet_training", "torch torchvision", 8),
    "solver": Program("solver.cu", "4096 200 250", "nvcc", 1),
    "cupy": Program("with_cupy.py", "", "cupy", 2),
    "full_queue": Program("with_pytorch.py", "full_queue", "torch", 1.5, turns=2),
    "short_waits": Program("solver.cu", "1024 50 6000", "nvcc", 1),
    "gpt2": Program("with_pytorch.py", "gpt2", "torch transformers", 2),
    "jax": Program("with_jax.py", "", "jax", 2),
}


class Stopped(Exception):
    """The message says why a program has no result."""


class Process:
    def __init__(self, stack: ExitStack, command: list[str]) -> None:
        self.errors = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=self.errors)
        stack.enter_context(self.child)
        stack.callback(self.child.kill)
        self.steps = self.wall_s = self.cpu_s = 0.0

    def line(self) -> list[str]:
        assert self.child.stdout
        if not select.select([self.child.stdout], [], [], DEADLINE_S)[0]:
            raise Stopped(f"it said nothing for {DEADLINE_S} s")
        if not (words := self.child.stdout.readline().decode().split()):
            self.errors.seek(0)
            said = self.errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            lacking = re.search("out of memory|not compiled with CUDA|no GPU", said, re.IGNORECASE)
            raise Stopped(f"{'skipped: ' if lacking else ''}it ended early: {said[:300]}")
        return list(words)

    def take_turn(self) -> None:
        assert self.child.stdin
        with suppress(BrokenPipeError):
            self.child.stdin.write(b"\n")
        steps, wall_s, cpu_s = map(float, self.line())
        self.steps, self.wall_s, self.cpu_s = (
            self.steps + steps,
            self.wall_s + wall_s,
            self.cpu_s + cpu_s,
        )

    def finish(self) -> None:
        assert self.child.stdin
        self.child.stdin.close()


def command_of(program: Program, scratch: Path) -> list[str]:
    if program.needs != "nvcc":
        if missing := [name for name in program.needs.split() if not find_spec(name)]:
            raise Stopped(f"skipped: {missing[0]} is not installed for this Python")
        return [sys.executable, str(HERE / program.source), *program.arguments.split()]
    if not (nvcc := shutil.which(os.environ.get("CUDACXX") or "nvcc")):
        raise Stopped("skipped: there is no nvcc")
    built = scratch / Path(program.source).stem
    build = [nvcc, "-O2", "-arch=native", str(HERE / program.source), "-o", str(built)]
    if not built.exists() and subprocess.run(build, timeout=DEADLINE_S).returncode:
        raise Stopped("it does not compile")
    return [str(built), *program.arguments.split()]


Started = list[tuple[str, Process]]  # Each with its way.


def take_turns(processes: Started, turns: int) -> None:
    for _ in range(turns):
        for _, process in random.sample(processes, len(processes)):
            process.take_turn()


def take_turns_on_busy_host(processes: Started, turns: int) -> None:
    """Confines the processes to two cores, which they share with two busy loops."""
    cores = sorted(os.sched_getaffinity(0))[-2:]
    if len(cores) < 2:
        raise Stopped("skipped: it needs two cores")
    for _, process in processes:
        for thread in Path(f"/proc/{process.child.pid}/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)
    loop = f"import os; os.sched_setaffinity(0, {cores}); print('ready', flush=True)\n"
    loop += f"while os.getppid() == {os.getpid()}: sum(range(100_000))"
    with ExitStack() as stack:
        for _ in cores:
            Process(stack, [sys.executable, "-c", loop]).line()
        take_turns(processes, turns)


def take_server_turns(processes: Started, turns: int) -> None:
    """Gives a plain process only one turn, since the time is better spent on the two rivals."""
    take_turns(processes, 1)
    take_turns([(way, process) for way, process in processes if way != "plain"], turns - 1)


def output_of(process: Process) -> Repetition:
    return {"step_us": 1e6 * process.wall_s / process.steps, "output": " ".join(process.line())}


def requests_of(process: Process) -> Repetition:
    return {name: [*map(float, times)] for name, *times in (process.line(), process.line())}


@dataclass(frozen=True)
class Benchmark:
    case: str
    program: Program
    counters: tuple[str, ...] = ("step_us", "cpu_pct", "same_output")
    run: Callable[[Started, int], None] = take_turns
    read: Callable[[Process], Repetition] = output_of

    def labels(self, way: str) -> Repetition:
        name = f"{self.case}/way:{way}"
        return {"name": name, "run_name": name, "run_type": "iteration", "time_unit": "us"}


BENCHMARKS = {name: Benchmark(f"steps/program:{name}", it) for name, it in PROGRAMS.items()} | {
    "busy_host": Benchmark(
        "busy_host", Program("solver.cu", "4096 200 150", "nvcc", 1, 2), run=take_turns_on_busy_host
    ),
    # Five processes then give 200 short requests.
    "server": Benchmark(
        "server",
        Program("server.cu", "55 6", "nvcc", 1, 6),
        ("short_us", "long_us", "cpu_pct"),
        take_server_turns,
        requests_of,
    ),
}


def measure(
    benchmark: Benchmark, command: list[str], launcher: str, rounds: int, at_once: int
) -> list[Repetition]:
    rows: list[Repetition] = []
    for first in range(0, rounds, at_once):
        with ExitStack() as stack:
            processes = [
                (way, Process(stack, [launcher, "--wait", wait, *command] if wait else command))
                for _ in range(min(at_once, rounds - first))
                for way, wait in WAYS.items()
            ]
            for _, process in processes:
                process.line()
            benchmark.run(processes, benchmark.program.turns)
            for _, process in processes:
                process.finish()
            for way, process in processes:
                wall_us, cpu_us = (1e6 * s / process.steps for s in (process.wall_s, process.cpu_s))
                rows.append(
                    benchmark.labels(way)
                    | {"real_time": wall_us, "cpu_time": cpu_us, "iterations": int(process.steps)}
                    | {"repetition_index": len(rows) // len(WAYS), "repetitions": rounds}
                    | {"cpu_pct": 100 * cpu_us / wall_us}
                    | benchmark.read(process)
                )
    if "same_output" in benchmark.counters:
        outputs = [row.pop("output") for row in rows]
        for row, output in zip(rows, outputs, strict=True):
            row["same_output"] = int(output == outputs[0])
    return rows


def write(out: Path, context: dict[str, str], rows: list[Repetition]) -> None:
    """Puts the raw samples in a file beside `out`, and their medians in `out` itself."""
    samples = [
        (row, name, row.pop(name))
        for row in rows
        for name in [name for name, value in row.items() if isinstance(value, list)]
    ]
    if samples := [(row, name, values) for row, name, values in samples if values]:
        with out.with_suffix(".samples.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["case", "repetition", "name", "values"])
            for row, name, values in samples:
                row[name] = median(values)
                text = " ".join(map(str, values))
                writer.writerow([row["name"], row["repetition_index"], name, text])
        count = sum(len(values) for _, _, values in samples)
        context = context | {"samples_rows": str(len(samples)), "samples_values": str(count)}
    out.write_text(json.dumps({"context": context, "benchmarks": rows}))


def open_gpu(number: int) -> tuple[str, float]:
    """Its name and its memory in GiB. From here on, children see no other."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    shown = visible.split(",")[number : number + 1] if visible is not None else [str(number)]
    os.environ["CUDA_VISIBLE_DEVICES"] = "".join(shown)
    driver = ctypes.CDLL("libcuda.so.1")
    name, size = ctypes.create_string_buffer(256), ctypes.c_size_t()
    if driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0):
        raise OSError(f"the driver shows no GPU {number}")
    driver.cuDeviceTotalMem_v2(ctypes.byref(size), 0)
    return name.value.decode(), size.value / 2**30


def context_of(gpu: str) -> dict[str, str]:
    context = {"synclab_format": "1", "lab": "exec", "gpu_name": gpu}
    context["date"] = datetime.now(timezone.utc).isoformat(timespec="seconds")
    context["usable_cores"] = str(len(os.sched_getaffinity(0)))
    context["os_kernel"] = f"{platform.system()} {platform.release()} {platform.machine()}"
    for key, file, pattern in (
        ("driver", "/proc/driver/nvidia/version", r" (\d+\.[\d.]+) "),
        ("cpu_name", "/proc/cpuinfo", r"model name\s*: (.*)"),
    ):
        with suppress(OSError):
            if found := re.search(pattern, Path(file).read_text()):
                context[key] = found[1]
    for package in ("torch", "transformers", "jax", "cupy-cuda12x", "cupy-cuda13x"):
        with suppress(PackageNotFoundError):
            context[f"version_{package}"] = version(package)
    return context


def show(name: str, by_way: list[list[Repetition]]) -> None:
    def line(label: str, cells: list[str]) -> None:
        print(f"  {label:18}" + "".join(f"{cell:>20}" for cell in cells), flush=True)

    means = ([mean(row[key] for row in way) for key in ("real_time", "cpu_pct")] for way in by_way)
    line(name, [f"{step_us:.1f}{cpu_pct:7.1f}" for step_us, cpu_pct in means])
    for kind in ("short", "long"):
        times = [[us for row in way for us in row.get(f"{kind}_us", [])] for way in by_way]
        if min(map(len, times)) > 1:
            line(f"  {kind} requests", [str(len(us)) for us in times])
            cuts = [quantiles(us, n=100, method="inclusive") for us in times]
            for rank in (50, 90, 99):
                line(f"    p{rank}, us", [f"{cut[rank - 1]:.0f}" for cut in cuts])
            line("    worst, us", [f"{max(us):.0f}" for us in times])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--quick", dest="repetitions", action="store_const", const=3)
    effort.add_argument("--thorough", dest="repetitions", action="store_const", const=10)
    parser.add_argument("--launcher", default="synclab-exec", help="see synclab exec --where")
    parser.add_argument("--device", type=int, default=0, metavar="N")
    parser.add_argument("--benchmark_filter", default="", metavar="REGEX", help="as ^server$")
    parser.add_argument("--benchmark_out", type=Path, metavar="NAME.json")
    parser.add_argument("--progress", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--list", action="store_true", help="list the cases with their counters")
    options = parser.parse_args()
    chosen = {n: b for n, b in BENCHMARKS.items() if re.search(options.benchmark_filter, n)}
    if options.list:
        for benchmark in chosen.values():
            for way in WAYS:
                print(benchmark.labels(way)["name"], *benchmark.counters, sep="\t")
        return 0
    out = options.benchmark_out
    if out and out.is_file() and out.stat().st_size and b'"synclab_format"' not in out.read_bytes():
        parser.error(f"{out} is not a lab's result, and would be replaced. Move it.")
    try:
        gpu, gpu_gib = open_gpu(options.device)
    except OSError as error:
        print(f"exec: no usable GPU: {error}", file=sys.stderr)
        return 77

    os.environ.update(ENVIRONMENT)
    host_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    print(f"exec: ordinary programs on {gpu}. Each cell: mean step in us, and CPU in % of a core\n")
    print(f"  {'':18}" + "".join(f"{way:>20}" for way in WAYS))
    rows: list[Repetition] = []
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        for done, (name, benchmark) in enumerate(chosen.items(), 1):
            program = benchmark.program
            room = min(len(os.sched_getaffinity(0)), gpu_gib / program.gpu_gib, host_gib / 4)
            try:
                command = command_of(program, Path(scratch))
                at_once = max(1, int(room) // len(WAYS))
                rounds = options.repetitions or 5
                found = measure(benchmark, command, options.launcher, rounds, at_once)
            except Stopped as why:
                error_row = {"error_occurred": True, "error_message": str(why)}
                rows += [benchmark.labels(way) | error_row for way in WAYS]
                failures += [] if str(why).startswith("skipped") else [f"{name}: {why}"]
                print(f"  {name:18}{why}", flush=True)
            else:
                rows += found
                by_way = [found[index :: len(WAYS)] for index in range(len(WAYS))]
                show(name, by_way)
                same = [all(row.get("same_output", 1) for row in way) for way in by_way]
                if same[0] and not all(same):
                    failures.append(f"{name}: its output is not the plain run's")
            if options.progress:
                print(f"progress {done} {len(chosen)}", file=sys.stderr, flush=True)

    if out:
        write(out, context_of(gpu), rows)
    for failure in failures:
        print(f"exec: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
