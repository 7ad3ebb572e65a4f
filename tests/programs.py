"""The programs in try/programs, and what `synclab try` must say of each.

    python tests/programs.py --runs 20 --busy

builds each once, runs it that often, and counts the wrong reports. A name gives the kind. The lines
that a report must name are marked, and -DFIXED mends a racy one.
"""

import argparse
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from exercises.tally import busy_cores

from synclab.toolchain.compilers import Rejected, find_toolchain
from synclab.toolchain.limits import scratch_folder
from synclab.toolchain.parallel import cores
from synclab.try_ import verdict
from synclab.try_.build import Program, build_for_gpu, build_gpu_less, runtime_for
from synclab.try_.outcome import Outcome, shown
from synclab.try_.runs import environment_for

FOLDER = Path(__file__).resolve().parent / "try/programs"
SCENARIOS = FOLDER.with_name("scenarios")
REPORT_SCENARIOS = [SCENARIOS / "graphs.cu", SCENARIOS / "streams.cu"]
NEEDS_NEWER_CUDA = 77


def quick_tools():
    """Leaves out nvcc, whose judgement of each program would take longer than the rest."""
    return replace(find_toolchain(), nvcc=None)


def build_quickly(source, folder):
    build_gpu_less(Program([source], []), quick_tools(), folder / "program")
    return folder / "program"


def run_once(executable, *arguments, seconds=120, given="", runner=()):
    """Returns its outcome, and what it printed."""
    report = executable.with_name("report.jsonl")
    done = subprocess.run(
        [*runner, executable, *arguments],
        env=environment_for(report, seconds),
        input=given,
        capture_output=True,
        text=True,
        timeout=200,
    )
    return Outcome.read(report, done.returncode), done.stdout


@dataclass(frozen=True)
class Scenario:
    """One of the programs in a file that includes gpuless/scenarios.cuh."""

    file: Path
    name: str
    expected: set  # A severity and a kind, or nothing.
    marked: set

    def __str__(self):
        return self.name

    def run(self, executable, *arguments, seconds=120):
        outcome, printed = run_once(executable, self.name, *arguments, seconds=seconds)
        if outcome.status == NEEDS_NEWER_CUDA:
            pytest.skip("these headers of CUDA lack what it needs")
        return outcome, printed


def scenarios_in(file):
    scenarios = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if found := re.match(r"SCENARIO\((\w+)(?:, (\w+) (\w+))?\)", line):
            expected = {(found[2], found[3])} if found[2] else set()
            scenarios.append(Scenario(file, found[1], expected, set()))
        elif line.startswith("SCENARIO"):
            raise ValueError(f"{file}:{number} is not a whole SCENARIO(...)")
        elif line.endswith("// HERE"):
            scenarios[-1].marked.add(shown(f"{file}:{number}"))
    return scenarios


@dataclass(frozen=True)
class Case:
    file: Path
    fixed: bool = False

    def __str__(self):
        return self.file.stem + "-fixed" * self.fixed

    @property
    def kind(self):
        return "clean" if self.fixed else self.file.name.split("-")[0]

    @property
    def program(self):
        return Program([self.file], ["-DFIXED"] * self.fixed)

    def marked(self):
        lines = enumerate(self.file.read_text().splitlines(), 1)
        marks = r"// (RACE|FAULT|WARNING|REFUSED)$"
        return {f"{self.file.name}:{number}" for number, line in lines if re.search(marks, line)}

    def complaint(self, executable, runner=()):
        """Runs it once. Empty if the report is right."""
        outcome, printed = run_once(executable, runner=runner)
        status = verdict.of_gpu_less(outcome).status
        found = {(problem.severity, problem.kind) for problem in outcome.problems}
        named = {Path(place).name for problem in outcome.problems for place in problem.places}
        if self.kind == "clean":
            right = status == 0 and not found and printed.endswith("ok\n")
        elif self.kind == "warning":
            right = status == 0 and found == {("warning", "unpromised_wait")}
        else:
            kind = "race" if self.kind == "racy" else self.file.name.split("-")[1]
            right = status == 1 and ("fault", kind) in found
        if right and (self.kind == "clean" or self.marked() <= named):
            return ""
        return f"{self}: status {status}, {printed[-200:]!r}, {outcome.problems}"


def cases(*kinds):
    files = sorted(FOLDER.glob("*.cu"))
    twins = [Case(file, True) for file in files if file.name.startswith("racy")]
    return [case for case in [*map(Case, files), *twins] if case.kind in kinds]


def compare_with_gpu(tools, only):
    def differs(case):
        outputs = []
        for build in (build_for_gpu, build_gpu_less):
            with scratch_folder() as scratch:
                try:
                    build(case.program, tools, scratch / "program")
                    outputs.append(subprocess.check_output([scratch / "program"], timeout=60))
                except (Rejected, subprocess.SubprocessError) as error:
                    outputs.append(f"{build.__name__}: {error}")
        if outputs[0] != outputs[1]:
            print(f"{case} differs: {outputs}", flush=True)
        return outputs[0] != outputs[1]

    chosen = [case for case in cases("clean") if only in str(case) and "managed" not in str(case)]
    with ThreadPoolExecutor(cores()) as pool:
        wrong = sum(pool.map(differs, chosen))
    print(f"{wrong} of {len(chosen)} right programs print something else on the GPU.")
    return int(wrong > 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--busy", action="store_true", help="keep every core busy meanwhile")
    parser.add_argument("--under", default="", help="a command to run each under, such as gVisor")
    parser.add_argument("--only", default="", help="only programs whose name contains this")
    parser.add_argument("--gpu", action="store_true", help="compare outputs with nvcc's builds")
    options = parser.parse_args()
    tools = find_toolchain()
    runtime_for(tools)
    if options.gpu:
        return compare_with_gpu(tools, options.only)

    def tally(case):
        with scratch_folder() as scratch:
            try:
                build_gpu_less(case.program, quick_tools(), scratch / "program")
            except Rejected as error:
                print(f"{case} was not built: {error}", flush=True)
                return options.runs
            runs = (
                case.complaint(scratch / "program", options.under.split())
                for _ in range(options.runs)
            )
            if wrong := list(filter(None, runs)):
                print(f"{len(wrong)} of {options.runs} wrong. {wrong[0]}", flush=True)
            return len(wrong)

    chosen = [
        case for case in cases("clean", "racy", "misuse", "warning") if options.only in str(case)
    ]
    with busy_cores(options.busy), ThreadPoolExecutor(cores()) as pool:
        wrong = sum(pool.map(tally, chosen))
    print(f"{wrong} wrong reports in {options.runs} runs each of {len(chosen)} programs.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
