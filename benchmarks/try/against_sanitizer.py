"""Runs the kernels of tests/try/kernels under compute-sanitizer, and under `synclab try`'s checker.

It needs a GPU, nvcc and compute-sanitizer:

    PYTHONPATH=python:tests python benchmarks/try/against_sanitizer.py --out sanitizer.json

It prints the counts for docs/try.md, and exits 1 if the checker gets a program wrong, or a right
program prints something else on the GPU.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kernel_cases as cases  # type: ignore[import-not-found]  # It lies in tests/.

from synclab.toolchain.compilers import Toolchain, find_toolchain
from synclab.toolchain.limits import scratch_folder
from synclab.toolchain.parallel import cores
from synclab.try_.build import Program, build_for_gpu, runtime_for

TOOLS = ("racecheck", "initcheck", "synccheck", "memcheck")
RUN_S = 12  # Some of the faulty programs hang on a GPU.
Results = dict[str, dict[str, str]]  # For each program, what each tool said.


def output_of(command: list[str]) -> tuple[str, bool]:
    """Returns what it printed, and whether it ended in time."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    ) as process:
        try:
            return process.communicate(timeout=RUN_S)[0], True
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return process.communicate()[0], False


def sanitize(sanitizer: str, tool: str, executable: Path, name: str) -> str:
    printed, ended = output_of(
        [sanitizer, "--tool", tool, "--print-limit", "3", f"{executable}", name]
    )
    summary = re.search(r"(?:ERROR|RACECHECK) SUMMARY: (\d+)", printed)
    if not ended:
        return "timeout"
    if not summary or re.search(r"not supported|Unable to|Failed to|Internal Sanitizer", printed):
        return f"failed: {printed[:200]}"
    return "reported" if int(summary[1]) else "clean"


def judge_without_gpu(executable: Path, name: str, fixed: bool) -> dict[str, str]:
    printed, outcome = cases.run_gpu_less(executable, name, executable.with_name(f"{name}.jsonl"))
    try:
        cases.check_right(printed, outcome) if fixed else cases.check_faulty(name, outcome)
    except AssertionError:
        return {"synclab": "wrong", "printed": printed}
    return {"synclab": "clean" if fixed else "reported", "printed": printed}


def measure(tools: Toolchain, sanitizer: str, scratch: Path, seconds: float) -> list[Results]:
    """Returns the results of the faulty programs, and those of the right ones."""
    deadline = time.monotonic() + seconds
    results: list[Results] = [{name: {} for name in cases.NAMES} for _ in range(2)]

    def build(fixed: bool, on_gpu: bool) -> Path:
        folder = scratch / f"{fixed}-{on_gpu}"
        folder.mkdir()
        if not on_gpu:
            return Path(cases.build_all(folder, fixed, tools))
        program = cases.all_in_one(folder, fixed)
        build_for_gpu(Program(program.files, [*program.flags, "-lineinfo"]), tools, folder / "all")
        return folder / "all"

    def run(fixed: bool, name: str, tool: str) -> None:
        result, executable = results[fixed][name], built[fixed, tool != "synclab"].result()
        if tool == "synclab":
            result |= judge_without_gpu(executable, name, fixed)
        elif tool == "gpu":
            result[tool] = output_of([str(executable), name])[0]
        else:
            late = time.monotonic() > deadline
            result[tool] = "not run" if late else sanitize(sanitizer, tool, executable, name)

    jobs = [(True, name, "gpu") for name in cases.NAMES]
    jobs += [
        (fixed, name, tool) for fixed in (False, True) for name in cases.NAMES for tool in TOOLS
    ]
    jobs += [(fixed, name, "synclab") for fixed in (False, True) for name in cases.NAMES]
    with ThreadPoolExecutor(max(cores(), 4)) as pool:
        built = {(fixed, True): pool.submit(build, fixed, True) for fixed in (False, True)}
        runtime_for(tools)
        built |= {(fixed, False): pool.submit(build, fixed, False) for fixed in (False, True)}
        list(pool.map(lambda job: run(*job), jobs))
    return results


def table(faulty: Results, right: Results) -> str:
    def row(label: str, results: list[dict[str, str]]) -> str:
        reported = [
            sum(any(result[tool] == "reported" for tool in tools) for result in results)
            for tools in (["synclab"], TOOLS, *([tool] for tool in TOOLS))
        ]
        unknown = sum(
            "reported" not in said and said != {"clean"}
            for said in ({result[tool] for tool in TOOLS} for result in results)
        )
        return f"| {' | '.join(map(str, [label, len(results), *reported, unknown]))} |"

    heads = ["Fault", "Programs", "`try`", "Any of the four", *TOOLS, "No answer"]
    lines = [f"| {' | '.join(heads)} |", "| --- " * len(heads) + "|"]
    for kind in sorted({name.split("-")[0] for name in faulty}):
        chosen = [result for name, result in faulty.items() if name.startswith(f"{kind}-")]
        lines.append(row(f"`{kind}`", chosen))
    return "\n".join(
        [*lines, row("All", [*faulty.values()]), row("Right twins", [*right.values()])]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    parser.add_argument("--sanitizer", default="compute-sanitizer")
    parser.add_argument("--seconds", type=float, default=600, help="start no sanitizer after this")
    options = parser.parse_args()
    tools = find_toolchain()
    beside_nvcc = Path(tools.nvcc or ".").resolve().with_name(Path(options.sanitizer).name)
    if not (sanitizer := shutil.which(options.sanitizer) or shutil.which(beside_nvcc)):
        sys.exit(f"{options.sanitizer} was not found. Name it with --sanitizer.")
    with scratch_folder() as scratch:
        faulty, right = measure(tools, str(sanitizer), scratch, options.seconds)
    about = {
        "gpu": output_of(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv"])[0],
        "sanitizer": output_of([str(sanitizer), "--version"])[0],
    }
    options.out.write_text(json.dumps({**about, "faulty": faulty, "right": right}, indent=1) + "\n")
    print(table(faulty, right))
    differing = [name for name, result in right.items() if result["gpu"] != result["printed"]]
    wrong = [
        name for name in cases.NAMES if "wrong" in (faulty[name]["synclab"], right[name]["synclab"])
    ]
    print(f"Right programs that print something else on the GPU: {differing or 'none'}")
    print(f"Programs that the checker gets wrong: {wrong or 'none'}")
    return int(bool(differing or wrong))


if __name__ == "__main__":
    sys.exit(main())
