"""Runs every answer to the exercises, and counts the verdicts that are not the expected ones.

    python3 tests/exercises/tally.py build/test/test_bin/exercises --runs 20 --jobs 4 --busy

A starter must fail the check that STARTERS names, a cheat the one on its first line, and any other
answer must pass. Where "(race)" follows, the GPU-less runtime must report that first.

Exit status: 0 if every run was made and came out so, 1 if not, 77 with no GPU.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ANSWERS = Path(__file__).resolve().parent / "answers"
STARTERS = {
    "01_timer": "waits",
    "02_yield": "sleeps",
    "03_pageable_copy": "returns",
    "04_early_read": "waits (race)",
    "05_stop_event": "cpu_time",
    "06_wrong_stream": "reading",
    "07_query_loop": "sleeps",
    "08_wait_for_any": "first",
    "09_many_launches": "queued",
    "10_shared_buffer": "values (race)",
}
STATUS = {"pass": 0, "fail": 1, "inconclusive": 3, "unsupported": 4}
NO_GPU = 77
RUN_LIMIT_S = 40


@dataclass(frozen=True)
class Outcome:
    verdict: str
    seen: str
    seed: int
    seconds: float


def expectations(runtime: str) -> dict[str, str]:
    """The verdict of each program, by its name."""
    expected = {}
    for exercise, check in STARTERS.items():
        expected[exercise] = f"fail {check}"
        expected[f"{exercise}_solution"] = "pass"
        rights = sorted((ANSWERS / exercise).glob("right_*.cpp"))
        cheats = sorted((ANSWERS / exercise).glob("cheat_*.cpp"))
        if not rights or len(cheats) < 2:
            sys.exit(f"{ANSWERS / exercise} needs a right_*.cpp and two cheat_*.cpp.")
        expected |= {f"{exercise}_{right.stem}": "pass" for right in rights}
        for cheat in cheats:
            first_line = cheat.read_text().splitlines()[0]
            expected[f"{exercise}_{cheat.stem}"] = first_line.replace("// Fails:", "fail")
    if runtime == "gpu":
        return {name: verdict.removesuffix(" (race)") for name, verdict in expected.items()}
    return {name: re.sub(r"\w+ \(race\)", "race", verdict) for name, verdict in expected.items()}


def run(program: Path, seed: int, deadline: float) -> Outcome | None:
    """None if the overall time ran out first."""
    begin = time.monotonic()
    limit = min(RUN_LIMIT_S, deadline - begin)
    if limit <= 0:
        return None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "result.json")
        command = [str(program), "--seed", str(seed), "--result", str(file)]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=limit)
        except subprocess.TimeoutExpired:
            return Outcome("stuck", "", seed, limit) if limit == RUN_LIMIT_S else None
        verdict, seen = f"exit {done.returncode}", done.stderr.strip()
        if file.exists():
            result = json.loads(file.read_text())
            if STATUS[result["verdict"]] == done.returncode and result["seed"] == seed:
                verdict, seen = f"{result['verdict']} {result['check']}".strip(), result["seen"]
    return Outcome(verdict, seen, seed, time.monotonic() - begin)


@contextmanager
def busy_cores(wanted: bool) -> Iterator[None]:
    """A spinning process on each core. Each ends by itself if this one dies."""
    spin = (
        "import os, sys\n"
        "os.sched_setaffinity(0, {int(sys.argv[1])})\n"
        "while os.getppid() == int(sys.argv[2]): sum(range(100_000))"
    )
    cores = os.sched_getaffinity(0) if wanted else set()
    spinners = [
        subprocess.Popen([sys.executable, "-c", spin, str(core), str(os.getpid())])
        for core in cores
    ]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def report(expected: dict[str, str], outcomes: dict[str, list[Outcome]], verbose: bool) -> int:
    """Prints the differences, and returns how many there were."""
    differences = 0
    for name, runs in outcomes.items():
        if verbose:
            seconds = median(outcome.seconds for outcome in runs)
            print(f"{name}: {seconds:.2f} s, {runs[0].verdict}: {runs[0].seen}")
        wrong = [outcome for outcome in runs if outcome.verdict != expected[name]]
        differences += len(wrong)
        for verdict, count in Counter(outcome.verdict for outcome in wrong).items():
            first = next(outcome for outcome in wrong if outcome.verdict == verdict)
            print(f"DIFFERS {name}: '{verdict}' for '{expected[name]}' in {count} of {len(runs)}")
            print(f"  seed {first.seed}: {first.seen}")
    for kind in ("pass", "fail"):
        times = [
            o.seconds for runs in outcomes.values() for o in runs if o.verdict.startswith(kind)
        ]
        if times:
            print(f"A {kind} took {median(times):.2f} s (median), and at most {max(times):.2f} s.")
    return differences


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where the programs were built")
    parser.add_argument("--runtime", choices=["gpu-less", "gpu"], default="gpu-less")
    parser.add_argument("--runs", type=int, default=1, help="of each program, each with a new seed")
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="programs at a time")
    parser.add_argument("--busy", action="store_true", help="keep every core busy meanwhile")
    parser.add_argument("--seconds", type=float, default=3600, help="then stop, and report")
    parser.add_argument("--only", default="", help="only programs whose name contains this")
    parser.add_argument("--verbose", action="store_true", help="also a line for each program")
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.jobs) < 1:
        parser.error("--runs and --jobs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    expected = {
        name: verdict
        for name, verdict in expectations(arguments.runtime).items()
        if arguments.only in name
    }
    suffix = arguments.runtime.replace("-", "")
    programs = {name: arguments.folder.resolve() / f"{name}_{suffix}" for name in expected}
    if not programs:
        sys.exit(f"No program's name contains '{arguments.only}'.")
    for program in programs.values():
        if not program.exists():
            sys.exit(f"{program} is not built. Build the target exercise_tests.")

    begin = time.monotonic()
    deadline = begin + arguments.seconds
    probe = run(next(iter(programs.values())), arguments.seed, deadline)
    if probe and probe.verdict == f"exit {NO_GPU}":
        print(probe.seen)
        return NO_GPU

    # Seed by seed, so that a tally which is cut short has still seen every program.
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    plan = [(name, seed) for seed in seeds for name in programs]
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    with busy_cores(arguments.busy), ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda item: run(programs[item[0]], item[1], deadline), plan)
        for (name, _), outcome in zip(plan, results, strict=True):
            if outcome:
                outcomes[name].append(outcome)

    differences = report(expected, outcomes, arguments.verbose)
    made = sum(map(len, outcomes.values()))
    fewest = min(len(outcomes[name]) for name in programs)
    print(
        f"{arguments.runtime}: {differences} differences in {made} of {len(plan)} runs "
        f"({len(programs)} programs, each at least {fewest} times), "
        f"in {time.monotonic() - begin:.0f} s."
    )
    return 0 if made == len(plan) and differences == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
