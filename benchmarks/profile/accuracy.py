"""Measures `synclab profile` on a GPU: its findings, its predictions and its own cost.

Processes start side by side to save time, and are then measured one at a time.
"""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from synclab.profile.recording.process_tree import read_stat

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "exec"))
from measure import ENVIRONMENT, PROGRAMS, Process, command_of, context_of, open_gpu  # noqa: E402

Json = dict[str, Any]
CpuUsed = dict[Process, float]
SYNCLAB = [sys.executable, "-m", "synclab"]
SOURCES = {"C++": "faults.cu", "PyTorch": "faults_pytorch.py", "CuPy": "faults_cupy.py"}
NO_FAULT = {
    "C++": ["clean", "polling_thread"],
    "PyTorch": ["clean", "thread_pool"],
    "CuPy": ["clean"],
}
KEPT = ("kind", "share", "saves_time_s", "saves_time_at_most_s")  # Of a finding.
AT_ONCE = 16
PROFILED_S = 3  # Long enough for the gaps between the windows to have grown.


def profiled(folder: Path, command: list[str]) -> list[str]:
    return [*SYNCLAB, "profile", "--out", str(folder), "--", *command]


def profile_in(folder: Path) -> Json:
    return dict(json.loads((folder / "profile.json").read_text()))


def marked_lines(source: Path) -> dict[str, list[str]]:
    marks: dict[str, list[str]] = {}
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if found := re.search(r"FAULT (\w+)", line):
            marks.setdefault(found[1], []).append(f"{source.name}:{number}")
    return marks


def start_of(source: Path, scratch: Path) -> list[str]:
    if source.suffix == ".py":
        return [sys.executable, str(source)]
    if not (built := scratch / source.stem).exists():
        nvcc = os.environ.get("CUDACXX", "nvcc")
        subprocess.run(
            [nvcc, "-O2", "-g", "-arch=native", source, "-o", built], check=True, timeout=300
        )
    return [str(built)]


def run_in_turn(commands: list[list[str]]) -> Iterator[list[float]]:
    """What each printed."""
    for first in range(0, len(commands), AT_ONCE):
        with ExitStack() as stack:
            processes = [Process(stack, command) for command in commands[first : first + AT_ONCE]]
            for process in processes:
                process.line()
            for process in processes:
                process.finish()
                yield [float(word) for word in process.line()]
                process.child.wait(60)  # The end of a context holds up the driver.


def findings(keep: Path, scratch: Path, pattern: str, count: int) -> Iterator[Json]:
    for language, name in SOURCES.items():
        marks = marked_lines(HERE / name)
        start = start_of(HERE / name, scratch)
        commands: dict[tuple[str, str], list[str]] = {}
        chosen = [p for p in [*marks, *NO_FAULT[language]] if re.search(pattern, f"{language} {p}")]
        for program in chosen:
            for way in ("faulty", "fixed") if program in marks else ("faulty",):
                command = [*start, program, way]
                commands[program, way] = profiled(
                    keep / f"{Path(name).stem}-{program}-{way}", command
                )
                if program in marks:
                    commands |= {(program, f"plain {way} {n}"): command for n in range(count)}
        printed = dict(zip(commands, list(run_in_turn([*commands.values()])), strict=True))
        for program in chosen:
            found = profile_in(keep / f"{Path(name).stem}-{program}-faulty")["findings"]
            row: Json = {"language": language, "program": program, "lines": marks.get(program, [])}
            row["findings"] = [
                {key: finding[key] for key in KEPT} | {"site": Path(finding["site"]).name}
                for finding in found
            ]
            if program in marks:
                after = profile_in(keep / f"{Path(name).stem}-{program}-fixed")["findings"]
                row["after"] = [finding["kind"] for finding in after]
                row["loop_s"] = [
                    median(printed[program, f"plain {way} {n}"][0] for n in range(count))
                    for way in ("faulty", "fixed")
                ]
            yield row


def profiles_as_of_now(folders: list[Path]) -> list[Json]:
    """A profile is written again every so often while its program runs."""
    now, deadline = time.time(), time.monotonic() + 60
    for file in (folder / "profile.json" for folder in folders):
        while file.stat().st_mtime < now + 0.3 and time.monotonic() < deadline:
            time.sleep(0.05)
    return list(map(profile_in, folders))


def ways_of(name: str, keep: Path, scratch: Path, count: int) -> list[tuple[str, list[str]]]:
    command = command_of(PROGRAMS[name], scratch)
    ways = [("plain", command), ("exec", [*SYNCLAB, "exec", "--", *command])] * count
    ways += [("profile", profiled(keep / f"{name}-{n}", command)) for n in range(count)]
    if "torch" in PROGRAMS[name].needs:
        ways += [("torch", [command[0], str(HERE / "under_torch_profiler.py"), *command[1:]])]
    return ways


def cpu_s_of(pid: int) -> float:
    stat = read_stat(f"/proc/{pid}")
    assert stat, f"process {pid} has ended"
    return stat.cpu_s


def take_turns(group: list[tuple[str, Process]], turns: int, pids: dict[Process, int]) -> CpuUsed:
    """The CPU of the profiled programs in their own turns. Between those, their threads tick on."""
    cpu_s = dict.fromkeys((process for way, process in group if way == "profile"), 0.0)
    for _ in range(turns):
        for way, process in random.sample(group, len(group)):
            if way != "profile":
                process.take_turn()
                continue
            process.child.send_signal(signal.SIGCONT)
            until = time.monotonic() + PROFILED_S / turns
            cpu_s[process] -= cpu_s_of(pids[process])
            while time.monotonic() < until:
                process.take_turn()
            cpu_s[process] += cpu_s_of(pids[process])
            process.child.send_signal(signal.SIGSTOP)
    return cpu_s


@contextmanager
def paused(processes: list[Process]) -> Iterator[None]:
    """A `synclab profile` samples even an idle program, and a dozen would disturb the others."""
    try:
        for process in processes:
            process.child.send_signal(signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            process.child.send_signal(signal.SIGCONT)


def predicted_pct(before: Json, after: Json, cpu_s: float, profiled_pct: float) -> float:
    """Under exec, the profiler's own time would not be spent."""
    saved_s, own_s = (after[key] - before[key] for key in ("exec_saves_cpu_s", "own_time_s"))
    return float(100 * (cpu_s - own_s - saved_s) / (100 * cpu_s / profiled_pct - own_s))


def costs(keep: Path, scratch: Path, pattern: str, count: int, gpu_gib: float) -> Iterator[Json]:
    batches: list[list[str]] = []
    for name in sorted(PROGRAMS, key=lambda name: -PROGRAMS[name].gpu_gib):
        if re.search(pattern, name):
            room = gpu_gib / (3 * count + 1) - PROGRAMS[name].gpu_gib
            fits = [b for b in batches if sum(PROGRAMS[other].gpu_gib for other in b) <= room]
            fits[0].append(name) if fits else batches.append([name])
    for batch in batches:
        commands = {name: ways_of(name, keep, scratch, count) for name in batch}
        with ExitStack() as stack:
            groups = {
                name: [(way, Process(stack, words)) for way, words in ways]
                for name, ways in commands.items()
            }
            everyone = [process for group in groups.values() for _, process in group]
            for process in everyone:
                process.line()
            folders = [keep / f"{name}-{n}" for name in batch for n in range(count)]
            at_start = profiles_as_of_now(folders)
            watched = [p for group in groups.values() for way, p in group if way == "profile"]
            pids = {p: at["processes"][0]["pid"] for p, at in zip(watched, at_start, strict=True)}
            cpu_s: CpuUsed = {}
            with paused(watched):
                for name, group in groups.items():
                    cpu_s |= take_turns(group, PROGRAMS[name].turns, pids)
            ends = zip(at_start, profiles_as_of_now(folders), cpu_s.values(), strict=True)
            for process in everyone:
                process.finish()
            for name, group in groups.items():
                row: Json = {"program": name}
                for way, process in group:
                    step_us, cpu_pct = (
                        1e6 * process.wall_s / process.steps,
                        100 * process.cpu_s / process.wall_s,
                    )
                    row.setdefault(f"{way}_step_us", []).append(step_us)
                    row.setdefault(f"{way}_cpu_pct", []).append(cpu_pct)
                each = [predicted_pct(*next(ends), pct) for pct in row["profile_cpu_pct"]]
                yield row | {"predicted_cpu_pct": sum(each) / count}
            for process in everyone:
                process.child.wait(60)


def size(keep: Path, scratch: Path) -> Iterator[Json]:
    start = [*start_of(HERE / "faults.cu", scratch), "many_calls"]
    (plain_kib, _), *_ = run_in_turn([[*start, "fixed"]])
    run = run_in_turn([profiled(keep / "many_calls", [*start, "faulty"])])
    profiled_kib, _ = next(run)
    ended = time.monotonic()
    list(run)
    yield {
        "calls": sum(site["calls"] for site in profile_in(keep / "many_calls")["sites"]),
        "added_mib": (profiled_kib - plain_kib) / 1024,
        "analysis_s": time.monotonic() - ended,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder, for the results and the profiles")
    parser.add_argument("--parts", default="findings costs size")
    parser.add_argument("--filter", default="", metavar="REGEX", help="of programs")
    parser.add_argument("--repetitions", type=int, default=3, metavar="N", help="for each time")
    options = parser.parse_args()
    options.out.mkdir(parents=True)
    gpu, gpu_gib = open_gpu(0)
    context = context_of(gpu)
    del context["synclab_format"], context["lab"]
    os.environ.update(ENVIRONMENT)
    with tempfile.TemporaryDirectory() as scratch:
        places = options.out, Path(scratch)
        parts = {
            "findings": findings(*places, options.filter, options.repetitions),
            "costs": costs(*places, options.filter, options.repetitions, gpu_gib),
            "size": size(*places),
        }
        for part in options.parts.split():
            rows: list[Json] = []
            for row in parts[part]:
                print(json.dumps(row), flush=True)
                rows.append(row)
                result = json.dumps({"context": context, part: rows}, indent=1)
                (options.out / f"profile_{part}.json").write_text(result)


if __name__ == "__main__":
    main()
