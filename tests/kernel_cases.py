"""The programs in try/kernels, and what `synclab try` must say of each.

A name starts with the kind of problem. The report names each marked line, and holds the words after
"Says:". With -DFIXED a program is right. All are compiled as one, since that is far cheaper.
"""

import os
import re
import subprocess
from pathlib import Path

from synclab.try_ import verdict
from synclab.try_.build import Program, build_gpu_less
from synclab.try_.outcome import Outcome

FOLDER = Path(__file__).resolve().parent / "try/kernels"
NAMES = [file.stem for file in sorted(FOLDER.glob("*.cu"))]


def all_in_one(folder, fixed):
    """A program that runs the case which its argument names."""
    lines = ["#include <cstring>", '#include "common.cuh"']
    for number, name in enumerate(NAMES):
        lines += [f"namespace case{number} {{", f'#include "{name}.cu"', "}"]
    lines.append("int main(int, char** arguments) {")
    for number, name in enumerate(NAMES):
        lines.append(f'  if (!std::strcmp(arguments[1], "{name}")) return case{number}::main();')
    source = folder / "all.cu"
    source.write_text("\n".join([*lines, "  return 3;", "}", ""]))
    return Program([source], [f"-I{FOLDER}", *["-DFIXED"] * fixed])


def build_all(folder, fixed, tools):
    build_gpu_less(all_in_one(folder, fixed), tools, folder / "all")
    return folder / "all"


def run_gpu_less(executable, name, report):
    """Returns what it printed, and its outcome."""
    report.write_text("")
    settings = os.environ | {"SYNCLAB_REPORT": str(report), "SYNCLAB_SECONDS": "120"}
    done = subprocess.run(
        [executable, name], env=settings, capture_output=True, text=True, timeout=200
    )
    return done.stdout, Outcome.read(report, done.returncode)


def check_right(printed, outcome):
    assert outcome.problems == []
    assert printed.endswith(" ok\n")
    assert verdict.of_gpu_less(outcome).status == 0


def check_faulty(name, outcome):
    source = (FOLDER / f"{name}.cu").read_text()
    kind = name.split("-")[0]
    lines = enumerate(source.splitlines(), 1)
    marked = {f"{name}.cu:{at}" for at, line in lines if line.endswith(("// RACE", "// FAULT"))}
    problems = outcome.problems
    assert {problem.kind for problem in problems} == {kind}, problems
    assert marked <= {Path(place).name for problem in problems for place in problem.places}
    words = [what for problem in problems for _, what in problem.mentions]
    words += [text for problem in problems for text in (problem.buffer, problem.fix)]
    assert re.search("// Says: (.*)", source)[1] in "\n".join(words)
    assert kind == "race" or {problem.lesson for problem in problems} == {"kernels"}
    assert verdict.of_gpu_less(outcome).status == (kind != "unpromised_lockstep")
