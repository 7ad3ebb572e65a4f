"""`synclab try`."""

import os
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from synclab.cli.options import Runtime, RuntimeOption
from synclab.console import say
from synclab.errors import NoGpu, SynclabError
from synclab.files import refuse_foreign
from synclab.gpuless.refusals import Unsupported
from synclab.races import screen as races
from synclab.races.model import Report
from synclab.toolchain.cache import cache_folder
from synclab.toolchain.compilers import Command, Rejected, Toolchain, find_toolchain
from synclab.toolchain.gpu import GPU, GPU_LESS, why_no_gpu
from synclab.toolchain.limits import scratch_folder
from synclab.toolchain.sandbox import HOW_TO_GET_ONE, find_sandbox
from synclab.try_ import verdict as verdicts
from synclab.try_.build import Program, build_for_gpu, build_gpu_less
from synclab.try_.outcome import Outcome
from synclab.try_.runs import Environment, run_both, run_gpu_less, run_on_gpu
from synclab.try_.screen import account
from synclab.try_.timeline import write_page
from synclab.try_.verdict import Verdict

if TYPE_CHECKING:
    from synclab.races.check import Check

Result = tuple[Verdict, Outcome | Report | None]
OWN_PAGE = rb'content="synclab">.*<title>(The order of work|Races) in '  # And not a report's.


class DefaultStream(str, Enum):
    legacy = "legacy"
    per_thread = "per-thread"


class WithArguments(TyperCommand):
    """Keeps what follows -- apart from the files."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["arguments"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


def without_gpu(program: Program, tools: Toolchain, arguments: list[str], limit: int) -> Result:
    with scratch_folder() as scratch:
        unchecked = build_gpu_less(program, tools, scratch / "program")
        outcome = run_gpu_less([scratch / "program", *arguments], limit)
    verdict = verdicts.of_gpu_less(outcome)
    note = f" Not checked for what nvcc refuses: {unchecked}." if unchecked else ""
    return Verdict(verdict.status, verdict.text + note), outcome


def why_no_order(program: Program, tools: Toolchain, target: Path) -> str:
    """Builds the program for the run that checks its order, or says why there can be none."""
    if not (sandbox := find_sandbox()).confines:
        return f"that needs a sandbox, and there is {sandbox.describe()}. {HOW_TO_GET_ONE}"
    try:
        build_gpu_less(program, replace(tools, nvcc=None), target)  # nvcc has just built it.
    except Unsupported as error:
        return str(error)
    except Rejected as errors:
        say(str(errors), error=True)
        return "it compiles only with nvcc."
    return ""


class Fallback:
    """`synclab races`, for a program that the GPU-less runtime refuses."""

    def __init__(self, name: str, scratch: Path) -> None:
        self.name, self.findings = name, scratch / "findings"
        self.check: Check | None = None
        self.why_not = ""

    def environment(self) -> Environment:
        from synclab.injection.accept import Accepted
        from synclab.races.build import build, find_gpus
        from synclab.races.check import Check, refuse_other_tool

        try:
            refuse_other_tool()
            check = Check(build(find_gpus()), self.findings, self.name, Accepted())
            environment = check.environment(os.environb)
        except SynclabError as error:
            self.why_not = f" Nor could synclab races check it: {str(error).splitlines()[0]}"
            return None
        say("The GPU-less runtime cannot run it, so synclab races checks it.\n", error=True)
        self.findings.mkdir()
        self.check = check
        return environment

    def result(self, status: int | None, why: str) -> Result:
        report = self.check and self.check.report(status)
        if not report or not report.is_checked:
            return verdicts.of_gpu_alone(status, why + self.why_not), None
        is_whole = not report.not_seen
        return verdicts.of_races(
            status, bool(report.races), is_whole, races.last_line(report)
        ), report


def with_gpu(program: Program, tools: Toolchain, arguments: list[str], limit: int) -> Result:
    with scratch_folder() as scratch:
        build_for_gpu(program, tools, scratch / "program")
        on_gpu: Command = [scratch / "program", *arguments]
        fallback = Fallback(program.files[0].name, scratch)
        if why := why_no_order(program, tools, scratch / "model"):
            return fallback.result(run_on_gpu(on_gpu, limit, None, fallback.environment()), why)

        def environment(order: Outcome) -> Environment:
            is_refused = order.having("unsupported") and not order.having("fault")
            return fallback.environment() if is_refused else None

        status, order, why = run_both(on_gpu, [scratch / "model", *arguments], limit, environment)
        if fallback.check:
            return fallback.result(status, "the GPU-less runtime refuses it.")
    launches = any(b"<<<" in file.read_bytes() for file in program.files)
    if launches and not order.left_out and not any(call.queued for call in order.calls):
        why = why or "it queued no work"
    verdict = verdicts.of_both(status, order)
    if why and verdict.status != 1 and not order.having("unsupported"):
        verdict = verdicts.of_gpu_alone(status, f"in the confined run without the GPU, {why}.")
    return verdict, order


def has_gpu(wanted: Runtime, tools: Toolchain) -> bool:
    reason = "" if wanted == Runtime.gpu_less else why_no_gpu(tools)
    if reason and wanted == Runtime.gpu:
        raise NoGpu(f"no usable GPU: {reason}.\n--runtime {GPU_LESS} needs none.")
    on_gpu = wanted != Runtime.gpu_less and not reason
    model = f"{GPU_LESS}, a model of order. Any time that the program prints is not a GPU's."
    say(f"Runtime: {GPU if on_gpu else model}", error=True)
    return on_gpu


def try_program(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE... [-- ARGS]", help="The sources.")],
    runtime: RuntimeOption = Runtime.auto,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the timeline. The cache by default.")
    ] = None,
    includes: Annotated[
        list[str] | None, typer.Option("-I", metavar="DIR", help="A folder of headers.")
    ] = None,
    macros: Annotated[
        list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="A macro.")
    ] = None,
    standard: Annotated[
        str, typer.Option("-std", "--std", metavar="c++NN", help="The version of C++.")
    ] = "c++17",
    default_stream: Annotated[
        DefaultStream, typer.Option(help="As nvcc's flag.")
    ] = DefaultStream.legacy,
    relaxed_constexpr: Annotated[
        bool, typer.Option("--expt-relaxed-constexpr", help="As nvcc's flag.")
    ] = False,
    time_limit: Annotated[
        int, typer.Option(min=1, max=10**6, metavar="SECONDS", help="For each run.")
    ] = 30,
) -> None:
    """Run a CUDA program, with or without a GPU, and report its races and misuses."""
    flags = [f"-std={standard}"]
    flags += [part for folder in includes or [] for part in ("-I", folder)]
    flags += [part for macro in macros or [] for part in ("-D", macro)]
    if default_stream == DefaultStream.per_thread:
        flags.append("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1")
    if relaxed_constexpr:
        flags.append("--expt-relaxed-constexpr")
    program = Program(files, flags)
    program.refuse_bad_files()
    out = out or cache_folder() / "try" / files[0].stem
    refuse_foreign(out / "index.html", OWN_PAGE)
    tools = find_toolchain()

    run = with_gpu if has_gpu(runtime, tools) else without_gpu
    try:
        verdict, outcome = run(program, tools, context.meta["arguments"], time_limit)
    except Rejected as errors:
        verdict, outcome = Verdict(2, f"{errors}\nIt does not compile."), None
    except Unsupported as error:
        verdict, outcome = Verdict(2, f"{error}\nUnsupported: this program needs a GPU."), None
    lines = [verdict.text]
    if isinstance(outcome, Report):
        lines = [
            *races.account(outcome),
            f"Report: {races.write_page(outcome, out).resolve()}",
            *lines,
        ]
    elif outcome:
        page = write_page(outcome, verdict, files[0].name, out)
        lines = [*account(outcome), f"Timeline: {page.resolve()}", *lines]
    say("\n".join(["", *lines]), error=True)
    raise typer.Exit(verdict.status)
