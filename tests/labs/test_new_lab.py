"""A lab is one folder and one module, with no edit anywhere else."""

import os
import shutil
import subprocess
import sys

import pytest

from synclab.paths import ROOT

MAIN = """#include "common/lab.hpp"

void define(lab::Lab& lab) {
  lab.experiment("count", "Does it count?", {"value_us"})
      .add({{"from", 1}}, [](lab::Trial& trial) { trial.set("value_us", 7); });
}

int main(int argc, char** argv) {
  return lab::run_lab(argc, argv, "42_toy", "Is it found?", define,
                      [](lab::Lab&) { return lab::Machine{{"gpu_name", "No GPU (a test)"}}; });
}
"""
MODULE = """from synclab.catalog import Axis, Bar, Bars, Lab, Target
from synclab.results import Reading

LAB = Lab("42_toy", "Is it found?")
LAB.headline("The toy's value", "count/from:1", "value_us")

@LAB.figure("How much?")
def bars(lab):
    return [Bars("", Axis("µs"), [Bar("toy", "first", lab.case("count")["value_us"])])]

@LAB.claim("A99", "The toy counts", Reading.ORDER, rule="Over 5.", holds="Yes.", fails="No.")
def counts(lab):
    return lab.case("count")["value_us"].above(5)

@LAB.tip(Reading.ORDER)
def tip(lab):
    return f"Count to {lab.case('count')['value_us'].value:g}."

@LAB.aim
def aim(run):
    yield Target("Toy", "under eight", run.lab(LAB.name).case("count")["value_us"].value, 8, "µs")
"""


@pytest.mark.corpus
@pytest.mark.usefixtures("toy")
def test_it_is_built_run_drawn_judged_and_compared(tmp_path):
    def call(*command):
        environment = {
            k: v
            for k, v in os.environ.items()
            if k not in ("PYTHONPATH", "SYNCLAB_BIN", "CUDAARCHS")
        }
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=500
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for part in ("cmake", "common", "labs", "plots", "python", "tools", "wait"):
        shutil.copytree(ROOT / part, tmp_path / part)
    for part in ("CMakeLists.txt", "pyproject.toml"):
        shutil.copy(ROOT / part, tmp_path)
    (tmp_path / "labs/42_toy").mkdir()
    (tmp_path / "labs/42_toy/main.cpp").write_text(MAIN)
    (tmp_path / "plots/lab_42_toy.py").write_text(MODULE)

    cmake = os.environ["CMAKE_COMMAND"]
    options = [f"-DPython3_EXECUTABLE={sys.executable}"]
    call(cmake, "-B", "build", *options)
    call(cmake, "--build", "build", "--target", "42_toy", "--parallel", "4")
    assert call("build/bin/42_toy", "--list") == "count/from:1\tvalue_us\n"

    call("build/bin/synclab", "run", "toy", "--out", "0")
    page = (tmp_path / "0/index.html").read_text()
    for shown in ('id="42_toy_bars"', 'claim holds" id="A99"', "Count to 7.", "under eight"):
        assert shown in page
    for copy in "1234":
        call("build/bin/42_toy", f"--benchmark_out={copy}.json", f"--benchmark_context=copy={copy}")
    call("build/bin/synclab", "compare", "0", *(f"{copy}.json" for copy in "1234"), "--out", "all")
    assert "The toy's value" in (tmp_path / "all/figures/distribution.svg").read_text()
