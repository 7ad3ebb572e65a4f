"""The tables of docs/exec.md and the README's headline, from a run of `synclab run exec`."""

from collections.abc import Iterator
from importlib import import_module

from synclab.catalog import duration
from synclab.report.aims import targets_of
from synclab.results import Run, number

exec_lab = import_module("synclab.lab_exec")
Table = list[list[str]]  # The head, and then the rows.
NAMES = ["Plain", "BlockingSync", "`synclab exec`"]


def missed_aims(run: Run) -> set[tuple[str, str]]:
    """Returns the case and the first word of each aim that the run missed."""
    return {(t.case, t.aim.split()[0]) for t in targets_of(exec_lab.LAB, run) if not t.met}


def programs(run: Run) -> Table:
    lab, missed = run.lab("exec"), missed_aims(run)

    def row(program: str) -> Iterator[str]:
        title = exec_lab.PROGRAMS[program][0]
        yield title
        yield duration(exec_lab.value(lab, program, "plain", "step_us").value)
        for way in exec_lab.WAYS:
            cells = {"CPU": number(exec_lab.value(lab, program, way, "cpu_pct").value)}
            if way != "plain":
                ratio = exec_lab.over_plain(lab, program, way)
                low, high = ratio.interval
                cells = {"time": f"{ratio.value:.3f} ± {(high - low) / 2:.3f}"} | cells
            for kind, text in cells.items():
                yield f"**{text}**" if way == "exec" and (title, kind) in missed else text

    head = ["Program", "Plain step", "CPU", "BlockingSync's time", "CPU", "exec's time", "CPU"]
    return [head, *([*row(program)] for program in lab.values("steps", "program"))]


def hard_cases(run: Run) -> Table:
    lab, missed = run.lab("exec"), missed_aims(run)

    def cell(experiment: str, way: str, metric: str, rank: int) -> str:
        case = lab.case(experiment, way=way)
        if metric == "count":
            return str(len(exec_lab.requests(case, "short_us")))
        value = exec_lab.percentile(case, metric, rank) if rank else case[metric].value
        return number(value) if metric == "cpu_pct" else duration(value)

    def row(label: str, experiment: str, metric: str, rank: int = 0, aim: str = "") -> list[str]:
        *rivals, ours = (cell(experiment, way, metric, rank) for way in exec_lab.WAYS)
        return [label, *rivals, f"**{ours}**" if (exec_lab.SERVER, aim) in missed else ours]

    return [
        ["", *NAMES],
        row("Server: short requests sampled", "server", "count"),
        row("Server: short requests, p50", "server", "short_us", 50),
        row("Server: short requests, p90", "server", "short_us", 90),
        row("Server: short requests, p99", "server", "short_us", 99, "p99"),
        row("Server: short requests, worst", "server", "short_us", 100),
        row("Server: long requests, p50", "server", "long_us", 50),
        row("Server: long requests, p99", "server", "long_us", 99),
        row("Server: CPU", "server", "cpu_pct", aim="CPU"),
        row("Busy host: step", "busy_host", "step_us"),
        row("Busy host: CPU", "busy_host", "cpu_pct"),
    ]


def headline(run: Run, names: list[str]) -> Table:
    def cell(program: str, way: str) -> str:
        lab = run.lab("exec")
        step, cpu = (exec_lab.value(lab, program, way, m).value for m in ("step_us", "cpu_pct"))
        return f"{duration(step)}, {number(cpu)}%"

    rows = ([exec_lab.PROGRAMS[p][0], *(cell(p, way) for way in exec_lab.WAYS)] for p in names)
    return [["A step, and CPU in % of a core", *NAMES], *rows]


def markdown(table: Table) -> str:
    head, *rows = table
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def results(run: Run) -> str:
    """Returns all of exec's figures, with the machine that gave them."""
    parts = [markdown(programs(run)), exec_lab.outputs(run.lab("exec")), markdown(hard_cases(run))]
    return "\n\n".join([*parts, f"{run.caption_of('exec')}."])
