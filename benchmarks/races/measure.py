"""Measures what `synclab races` finds, what it reports falsely, and what it costs.

It needs a GPU, nvcc, compute-sanitizer, and the frameworks that workloads.py imports:

    PYTHONPATH=python python benchmarks/races/measure.py OUT_DIR

    programs   the racy programs in programs/, their fixed twins, and the clean ones
    peers      PyTorch's sanitizer and compute-sanitizer, on the same racy programs
    try        the racy and clean programs of tests/try/programs
    workloads  right programs on real frameworks
    cost       a step's time under each tool, with nothing else running
    build      only compiles the C++ programs into --built, for sm_90, and needs no GPU

OUT_DIR gets races_<part>.json, results.jsonl, and kept.zip with the output and report of each
workload and each wrong run. The status is 1 if a run was wrong, or could not be made.
"""

import argparse
import math
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from races.building import Builder
from races.catalog import own_programs, try_programs
from races.parts import Job, Parts
from races.processes import CannotRun, Runner
from races.recording import Recorder
from races.summary import summarize

PARTS = ["programs", "peers", "try", "workloads", "cost"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    parser.add_argument("--parts", type=lambda text: text.split(","), default=PARTS)
    parser.add_argument("--runs", type=int, default=5, help="runs of each of `programs`")
    parser.add_argument("--only", default="", metavar="TEXT", help="only names that contain this")
    parser.add_argument("--jobs", type=int, default=16, help="how many run at once")
    parser.add_argument("--extra", type=Path, action="append", default=[], help="more programs")
    parser.add_argument("--built", type=Path, help="a cache of the compiled C++ programs")
    parser.add_argument("--deadline", type=float, default=math.inf, help="stop after these seconds")
    options = parser.parse_args()
    if options.parts == ["build"]:
        if not options.built:
            parser.error("--parts build needs --built DIR")
    elif set(options.parts) - set(PARTS):
        parser.error(f"--parts takes some of {','.join(PARTS)}, or build alone")
    return options


def build(options: argparse.Namespace, builder: Builder) -> int:
    programs = [*own_programs(options.extra, options.only), *try_programs(options.only)]
    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            built = list(pool.map(builder.compiled, (p for p in programs if not p.is_python)))
        except CannotRun as error:
            sys.exit(str(error))
    print(f"{len(built)} programs are compiled in {options.built}")
    return 0


def parallel_jobs(options: argparse.Namespace, parts: Parts) -> list[Job]:
    """Everything runs once before anything runs again, so that a deadline costs only repeats."""
    programs = own_programs(options.extra, options.only)
    jobs = [
        *parts.programs("programs", programs, options.runs),
        *parts.peers(programs),
        *parts.programs("try", try_programs(options.only), 1),
        *parts.workloads(options.only),
    ]
    chosen = (job for job in jobs if job.part in options.parts)
    return sorted(chosen, key=lambda job: (job.repeat, -job.rough_s))


def measure(options: argparse.Namespace, parts: Parts) -> int:
    recorder = Recorder(options.out)

    def run(job: Job) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                result = job.measure(Path(folder))
            except CannotRun as error:
                result = {"not_run": str(error)}
            recorder.add(job, result, Path(folder))

    def finish(part: str) -> None:
        summary = summarize(part, recorder.results_of(part))
        recorder.write(part, summary)
        print(part, *summary, sep="\n  ", flush=True)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run, parallel_jobs(options, parts)))
    for part in options.parts:
        if part != "cost":
            finish(part)
    if "cost" in options.parts:
        for job in parts.cost(options.only):
            run(job)
        finish("cost")
    return int(any(result.get("wrong") or "not_run" in result for result in recorder.results))


def main() -> int:
    options = parse_options()
    runner = Runner(time.monotonic() + options.deadline)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.parts == ["build"]:
            return build(options, Builder(runner, options.built, scratch, "sm_90"))
        builder = Builder(runner, options.built or scratch, scratch, "native")
        return measure(options, Parts(runner, builder))


if __name__ == "__main__":
    sys.exit(main())
