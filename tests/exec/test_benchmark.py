"""exec's benchmark on stand-ins for its programs, from their output to the report's sentences."""

import os
import runpy
import sys

import pytest

from synclab import paths
from synclab.catalog import labs
from synclab.report.aims import targets_of
from synclab.results import load_run

# Under the stand-in launcher, WAIT is the way. Each turn takes 1 s, and the CPU and the requests
# that it reports depend on the way.
PROGRAM = """import os, sys
cpu, late = {"": (4, 0), "blocking": (0.12, 100), "adaptive": (0.2, 50)}[os.getenv("WAIT", "")]
print("ready", flush=True)
for turns, _ in enumerate(sys.stdin, 1):
    print(10, 1, cpu, flush=True)
if sys.argv[1] == "server":
    print("short_us", *range(100 + late, 100 + late + 10 * turns))
    print("long_us", 10_000, 10_000)
else:
    print(sorted(os.sched_getaffinity(0)))
"""


@pytest.fixture
def run_of(tmp_path):
    script = runpy.run_path(str(paths.ROOT / "benchmarks/exec/measure.py"))
    (launcher := tmp_path / "launcher").write_text('#!/bin/sh\nexport WAIT=$2; shift 2; exec "$@"')
    launcher.chmod(0o755)

    def run(name):
        command = [sys.executable, "-S", "-c", PROGRAM, name]
        rows = script["measure"](script["BENCHMARKS"][name], command, str(launcher), 2, 2)
        script["write"](tmp_path / "exec.json", script["context_of"]("a stand-in"), rows)
        return load_run(tmp_path)

    return run


def test_the_servers_requests_are_pooled_and_judged_against_blockingsync(run_of, tmp_path):
    run, lab = run_of("server"), labs()["exec"]
    assert len(run.lab("exec").case("server", way="exec").pooled("short_us")) == 120
    cpu, tail = targets_of(lab, run)
    assert cpu.measured == pytest.approx(20)
    assert cpu.limit == pytest.approx(15)
    assert tail.measured == pytest.approx(208.81)
    assert tail.limit == pytest.approx(258.81)

    (tmp_path / "exec.samples.csv").unlink()  # A median must not stand in for a percentile.
    assert len(targets_of(lab, load_run(tmp_path))) == 1


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
def test_the_busy_host_is_measured(run_of):
    result = run_of("busy_host").lab("exec")
    assert result.case("busy_host", way="exec")["step_us"].values == (100_000, 100_000)
    assert "two busy loops" in " ".join(labs()["exec"].summarize(result))


def test_a_run_without_the_server_or_the_busy_host_says_so():
    result = load_run(paths.RECORDED / "h100/exec.json").lab("exec")
    result.cases = {name: case for name, case in result.cases.items() if case.experiment == "steps"}
    lab = labs()["exec"]
    assert " ".join(lab.summarize(result)).count("not measured") == 2
    assert [chart.name for chart in lab.charts if chart.panels(result)] == ["exec_cpu", "exec_time"]
