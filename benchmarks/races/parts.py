"""Lists the runs of each part of the measurement."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from races.building import Builder, cuda_tool
from races.catalog import HERE, OUT_OF_SCOPE, Program
from races.judging import Report, failure, judge_peer, judge_racy, judge_right
from races.processes import Command, Ended, Runner
from races.workloads import CHECKED, TIMED

Result = dict[str, Any]  # Its "wrong" says what was wrong, and is empty if nothing was.
PROGRAM_S, WORKLOAD_S = 60, 150
RACES, PLAIN, TORCH_SANITIZER, MEMCHECK = "races", "plain", "torch-sanitizer", "memcheck"
TIMED_STEPS = {PLAIN: 20, RACES: 20, TORCH_SANITIZER: 5, MEMCHECK: 3}
ENVIRONMENT = {
    "DELAY": "0",
    "HF_HUB_OFFLINE": "1",
    "NCCL_SOCKET_IFNAME": "lo",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    # Many runs share the cores and the GPU.
    "OMP_NUM_THREADS": "2",
    "OPENBLAS_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


@dataclass(frozen=True)
class Job:
    part: str
    name: str
    form: str  # A program's form, or the tool that it runs under.
    measure: Callable[[Path], Result]  # It is given a folder of its own.
    rough_s: float = 0
    repeat: int = 0


def rough_s(program: Program) -> float:
    return 6 if program.uses_torch else 2 if program.is_python else 1


def workload_command(name: str) -> list[str | Path]:
    torchrun = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 1"
    launcher = torchrun.split() if name == "resnet_ddp" else []
    return [sys.executable, *launcher, HERE / "workloads.py", name]


def facts(ended: Ended, report: Report) -> Result:
    found = {"races": report.races, "not_seen": report.not_seen, "kernels": report.kernels}
    return {"status": ended.status, "seconds": ended.seconds, **found}


@dataclass(frozen=True)
class Parts:
    runner: Runner
    builder: Builder

    def programs(self, part: str, programs: list[Program], runs: int) -> Iterator[Job]:
        for program in programs:
            measure = partial(self.check_program, program)
            for repeat in range(runs):
                yield Job(part, program.path.name, program.form, measure, rough_s(program), repeat)

    def peers(self, programs: list[Program]) -> Iterator[Job]:
        for program in programs:
            if program.form == "racy":
                for tool in [MEMCHECK, *[TORCH_SANITIZER] * program.uses_torch]:
                    measure = partial(self.ask_peer, program, tool)
                    yield Job("peers", program.path.name, tool, measure, 2 * rough_s(program))

    def workloads(self, only: str) -> Iterator[Job]:
        for name in CHECKED:
            if only in name:
                yield Job("workloads", name, "clean", partial(self.check_workload, name), 30)

    def cost(self, only: str) -> Iterator[Job]:
        for tool in TIMED_STEPS:
            for name in TIMED:
                if only in name:
                    yield Job("cost", name, tool, partial(self.time_step, name, tool))

    def run_under(
        self, tool: str, command: Command, folder: Path, limit_s: float, fixed: bool = False
    ) -> Ended:
        env = {**ENVIRONMENT, "FIXED": str(int(fixed))}
        prefix: Command = []
        if tool == RACES:
            prefix = [sys.executable, "-m", "synclab", "races", "--out", folder / "races", "--"]
        elif tool == MEMCHECK:
            options = "--tool memcheck --track-stream-ordered-races all --report-api-errors no"
            prefix = [cuda_tool("compute-sanitizer"), *options.split(), "--print-limit", "3"]
        elif tool == TORCH_SANITIZER:
            env["TORCH_CUDA_SANITIZER"] = "1"
        return self.runner.run([*prefix, *command], folder, limit_s, env)

    def run_program(self, tool: str, program: Program, folder: Path) -> Ended:
        command: Command = (
            [sys.executable, program.path]
            if program.is_python
            else [self.builder.executable(program)]
        )
        return self.run_under(tool, command, folder, PROGRAM_S, program.form == "fixed")

    def check_program(self, program: Program, folder: Path) -> Result:
        ended = self.run_program(RACES, program, folder)
        report, name = Report.read(folder / "races"), program.path.name
        if program.form != "racy":
            return {"wrong": judge_right(ended, report), **facts(ended, report)}
        wrong = judge_racy(ended, report, name, program.marks())
        if name in OUT_OF_SCOPE:
            apart = {"out_of_scope": OUT_OF_SCOPE[name], "outcome": wrong or "found"}
            return {"wrong": "", **apart, **facts(ended, report)}
        return {"wrong": wrong, **facts(ended, report)}

    def ask_peer(self, program: Program, tool: str, folder: Path) -> Result:
        ended = self.run_program(tool, program, folder)
        said, wrong = judge_peer(ended)
        return {"wrong": wrong, "reported": bool(said), "said": said, "seconds": ended.seconds}

    def check_workload(self, name: str, folder: Path) -> Result:
        ended = self.run_under(RACES, workload_command(name), folder, WORKLOAD_S)
        report = Report.read(folder / "races")
        return {"wrong": judge_right(ended, report), **facts(ended, report)}

    def time_step(self, name: str, tool: str, folder: Path) -> Result:
        command = [*workload_command(name), "--steps", str(TIMED_STEPS[tool])]
        ended = self.run_under(tool, command, folder, WORKLOAD_S)
        timed = re.search(r'{"step_ms": .*}', ended.stdout)
        return {
            "wrong": failure(ended, 0) or ("" if timed else "printed no time"),
            **(json.loads(timed[0]) if timed else {"step_ms": None}),
            **(facts(ended, Report.read(folder / "races")) if tool == RACES else {}),
        }
